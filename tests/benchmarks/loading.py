"""Time and memory to the first picture, against `go tool trace -pprof=sched`."""

from tests.benchmarks.measure import Result, first_picture, go_peer, go_trace, megabytes

SPEEDUPS = {"dense": 40, "service": 25, "wide": 12}


def run():
    go_peer(go_trace("dense-hundredth"))  # Go builds its trace tool on first use.
    costs = {}
    for name, wanted in SPEEDUPS.items():
        trace = go_trace(name)
        ours, peer = first_picture(trace), go_peer(trace)
        costs[name], ratio, allowed = ours, peer.seconds / ours.seconds, 2 * megabytes(trace) + 400
        figure = f"{ours.seconds:.2f} s against {peer.seconds:.1f} s, {ratio:.1f}× faster"
        yield Result(f"{name} ({megabytes(trace):.0f} MB), first picture", figure, f"{wanted}×", ratio >= wanted)
        figure = f"{ours.megabytes:,.0f} MB against {peer.megabytes:,.0f} MB"
        yield Result(
            f"{name}, peak memory", figure, f"2× the file + 400 = {allowed:,.0f} MB", ours.megabytes <= allowed
        )
    tenth = first_picture(go_trace("dense-tenth"))
    growth = [whole / part for whole, part in zip(costs["dense"], tenth, strict=True)]
    yield Result(
        "growth from a tenth of dense", "{:.1f}× the time, {:.1f}× the memory".format(*growth), "11×", max(growth) <= 11
    )
