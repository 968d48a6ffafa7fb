import struct

import pytest

from glviewer.core import table
from glviewer.core.analysis.findings.ranking import findings
from glviewer.core.analysis.rts.census import heap_profile
from tests.core.formats.ghc import logs
from tests.core.formats.ghc.logs import NONE, block, event, loaded, log
from tests.core.formats.ghc.recorded import recorded

MS, MB = 10**6, 10**6


def census(time, sizes):
    entries = (event(164, time + 1, "BQ", 0, size, text=f"{label}\0") for label, size in sizes.items())
    return [event(162, time, "Q", 0), *entries]


def profiled(folder, censuses, *definitions):
    events = [each for number, sizes in enumerate(censuses, 1) for each in census(number * MS, sizes)]
    end = (len(censuses) + 1) * MS
    running = block(0, 1, end, logs.run(2, 1), logs.stop(end, 1))
    return loaded(folder, log(running, block(NONE, 1, end, *definitions, *events), sizes=logs.SIZES | {169: None}))


def test_bands_are_sorted_by_growth_and_not_by_size(tmp_path):
    sizes = [{"table": 900, "leak": 10 * step, "cache": 500 - step} for step in range(1, 9)]
    trace = profiled(tmp_path, [*sizes, {"table": 5}])
    bands = [(line["label"], line["growth_bytes"], line["peak_bytes"]) for line in table(trace, "bands")]
    assert bands == [("leak", 70, 80), ("table", 0, 900), ("cache", -7, 499)]
    assert [(line["time_ns"], line["label"], line["bytes"]) for line in table(trace, "census")] == [
        (number * MS, label, size)
        for number, each in enumerate([*sizes, {"table": 5}], 1)
        for label, size in each.items()
    ]


def test_an_info_table_gives_its_band_a_name_and_a_place(tmp_path):
    words = "sat_s1_info|19|Integer|total|Main|Main.hs:7:3-20|".replace("|", "\0")
    defined = event(169, 5, text=struct.pack(">Q", 0x409F78) + words.encode())
    trace = profiled(tmp_path, [{"0x409f78": step * MB, "0x1234": 8} for step in range(1, 9)], defined)
    assert [(line["label"], line["source"], line["details"]) for line in table(trace, "bands")] == [
        ("sat_s1_info", "Main.hs:7:3-20", "Integer in Main.total"),
        ("0x1234", "", ""),
    ]
    finding = findings(trace)[0]
    assert (finding.cause, finding.site.line) == ("heap-growth", 7) and "thunks" in finding.advice


@pytest.mark.parametrize(
    ("megabytes", "grows"),
    [
        ([1, 2, 3, 4, 5, 6, 7, 8, 9], True),
        ([1, 2, 3, 4, 5, 6, 7, 8, 0], True),
        ([1, 5, 9, 9, 9, 9, 9, 9, 10], False),
        ([1, 4, 8, 1, 4, 8, 1, 4, 9], False),
        ([1, 1, 1, 1, 1, 1, 1, 1, 9], False),
    ],
)
def test_only_a_steady_climb_is_growth(tmp_path, megabytes, grows):
    trace = profiled(tmp_path, [{"band": size * MB} for size in megabytes])
    assert any(finding.cause == "heap-growth" for finding in findings(trace)) == grows


@pytest.mark.parametrize(
    ("name", "breakdown", "label"),
    [("hc", "cost centre", "Main.remember"), ("hb", "biography", "VOID"), ("hd", "closure description", "<Main.sat")],
)
def test_recorded_profiles(name, breakdown, label):
    trace = recorded(name)
    profile, (top,) = heap_profile(trace), table(trace, "bands").head(1)
    assert profile.breakdown == breakdown and top["label"].startswith(label)
    assert top["growth_bytes"] > top["peak_bytes"] / 2
    (total,) = (counter for counter in trace.counters if counter.name == "heap profile")
    assert profile.totals().tolist() == total.value.tolist()
