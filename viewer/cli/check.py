"""glviewer check"""

import argparse
import contextlib
import json
from collections.abc import Callable, Iterator

from glviewer.core.analysis.check.rules import Limit, Rule, parse_rule
from glviewer.core.analysis.check.verdicts import Verdict, judge, measure_baseline, verdict_json
from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable
from glviewer.core.base.units import counted
from glviewer.viewer.cli.inputs import add_request_argument, load_one_of_many, print_warnings

BROKEN = 3  # the exit status
_LABELS = {"held": "ok", "broken": "BROKEN", "error": "ERROR"}


def rule_argument(text: str, parse: Callable[[str], Rule] = parse_rule) -> Rule:
    try:
        return parse(text)
    except TraceError as error:
        raise argparse.ArgumentTypeError(printable(str(error))) from error


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a trace, plain or compressed; - for standard input")
    parser.add_argument(
        "--rule",
        dest="rules",
        metavar="RULE",
        type=rule_argument,
        nargs="+",
        action="extend",
        required=True,
        help="'p99(NAME) < 5ms', also with p50, p90 or max; 'p99(NAME) < 1.2x' against the baseline; "
        f"'no KIND'; 'no findings'. The exit status is {BROKEN} if one is broken, and 1 if one cannot be judged",
    )
    parser.add_argument("--baseline", metavar="FILE", help="the trace that a factor such as 1.2x refers to")
    add_request_argument(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    rules, baseline = arguments.rules, {}
    relative = [rule for rule in rules if isinstance(rule, Limit) and rule.factor is not None]
    if relative and arguments.baseline is None:
        raise argparse.ArgumentError(None, f"the rule {relative[0].text!r} needs --baseline FILE")
    if arguments.file == arguments.baseline == "-":
        raise TraceError("Only one of the traces can come from standard input.")
    if relative:
        baseline = measure_baseline(load_one_of_many(arguments, arguments.baseline), relative)
    elif arguments.baseline is not None:
        print_warnings(["No rule uses the baseline. Write one such as 'p99(NAME) < 1.2x'."])
    trace = load_one_of_many(arguments, arguments.file)
    verdicts, warnings = judge(trace, rules, baseline), [damage.text for damage in trace.warnings]
    passed = all(each.status == "held" for each in verdicts)
    with contextlib.suppress(BrokenPipeError):  # A reader that has left must not turn a failure into a pass.
        if arguments.json:
            print(json.dumps({"passed": passed, "rules": list(map(verdict_json, verdicts)), "warnings": warnings}))
        else:
            print("\n".join(printable(line) for verdict in verdicts for line in describe_verdict(verdict)))
    if errors := [each for each in verdicts if each.status == "error"]:
        first = f"{errors[0].rule.text}: {errors[0].text}"
        raise TraceError(printable(f"{counted(len(errors), 'rule')} could not be judged. {first}"))
    return 0 if passed else BROKEN


def describe_verdict(verdict: Verdict) -> Iterator[str]:
    yield f"{_LABELS[verdict.status]:8}{verdict.rule.text}: {verdict.text}"
    yield from (f"{'':10}{reason}" for reason in verdict.reasons)
