"""What `--help` shows below each subcommand's options."""

EXAMPLES = {
    "view": ["trace.out", "http://localhost:6060 --seconds 10", "--demo"],
    "render": ["render trace.out -o slow.png --do 'view 20ms 24ms' --do 'goto g42'"],
    "summary": ["summary trace.out", "summary trace.out --json"],
    "list": [
        "list trace.out tasks --where 'duration > 5ms' --sort duration:desc --limit 10",
        "list trace.out goroutines -o goroutines.csv",
    ],
    "profile": ["profile trace.out sync", "profile trace.out wall --task checkout -o wall.pb.gz"],
    "mmu": ["mmu trace.out"],
    "explain": ["explain trace.out --slowest checkout", "explain trace.out --task 403 --json"],
    "findings": ["findings trace.out", "findings before.trace after.trace"],
    "predict": [
        "predict trace.out --workers main.work=16",
        "predict trace.out --unlocked main.post --faster main.render=2 --name checkout",
    ],
    "compare": ["compare before.trace after.trace"],
    "check": [
        "check trace.out --rule 'p99(checkout) < 500ms' --rule 'no goroutine-leak'",
        "check after.trace --baseline before.trace --rule 'p50(checkout) < 1.2x'",
    ],
    "sql": [
        "sql 'SELECT state, sum(duration_ns) AS total_ns FROM spans GROUP BY state ORDER BY 2 DESC' trace.out",
        "sql 'SELECT trace, cause, culprit FROM findings WHERE rank = 1' before.trace after.trace",
    ],
    "report": ["report trace.out -o incident.html"],
    "convert": [
        "convert trace.out trace.catz",
        "convert trace.out slow.pftrace --from 20ms --to 60ms",
        "convert trace.out fleet.parquet --name web-17/monday",
    ],
    "cut": ["cut trace.out part.trace --from 20ms --to 60ms"],
    "merge": [
        "merge server.eventlog client.eventlog -o both.eventlog",
        "merge earlier.trace later.trace -o both.trace",
    ],
    "record": [
        "record http://localhost:6060 -o trace.out --seconds 10",
        "record http://localhost:6060 -o slow.trace --until 'p99(checkout) < 50ms' --keep 10s",
    ],
    "live": ["live http://localhost:6060 --keep 30s", "live growing.eventlog"],
    "ctl": ["ctl goto g42", "ctl state"],
    "mcp": ["mcp"],
    "compile": ["compile"],
    "completion": [
        "completion bash > ~/.local/share/bash-completion/completions/glviewer",
        "completion zsh > ~/.zfunc/_glviewer",
        "completion fish > ~/.config/fish/completions/glviewer.fish",
    ],
}


def examples_of(name: str) -> str:
    lines = [f"  glviewer {line}" for line in EXAMPLES[name]]
    return "\n".join([f"example{'s' if len(lines) > 1 else ''}:", *lines])
