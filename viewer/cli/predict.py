"""glviewer predict"""

import argparse
import json
from collections.abc import Iterator

from glviewer.core.analysis.replay.changes import KINDS, Change
from glviewer.core.analysis.replay.prediction import Prediction, leading_after, predict, prediction_json
from glviewer.core.analysis.replay.words import METRICS, changes_words, figure_words
from glviewer.core.analysis.wording import percent
from glviewer.core.base.text import printable
from glviewer.core.base.units import counted
from glviewer.core.model.trace import Trace
from glviewer.viewer.cli.inputs import add_trace_argument, load_trace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trace_argument(parser)
    changes = parser.add_argument_group("changes, which can be combined and repeated")
    for kind, (form, about) in KINDS.items():
        if form:
            changes.add_argument(
                f"--{kind}", dest="changes", action="append", metavar=form, help=about, type=f"--{kind} ".__add__
            )
        else:
            changes.add_argument(f"--{kind}", dest="changes", action="append_const", const=kind, help=about)
    parser.add_argument("--name", help="give the figures of these tasks, regions or requests alone")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> None:
    changes = [Change.parse(text) for text in arguments.changes or ()]
    trace = load_trace(arguments)
    prediction = predict(trace, changes, arguments.name)
    if arguments.json:
        print(json.dumps(prediction_json(trace, prediction)))
    else:
        print("\n".join(map(printable, describe_prediction(trace, prediction))))


def describe_prediction(trace: Trace, prediction: Prediction) -> Iterator[str]:
    title = changes_words(trace, prediction.changes)
    whose = counted(len(prediction.recorded), prediction.noun) if len(prediction.recorded) else "the run"
    yield f"{title}, for {whose}"
    yield ""
    if prediction.reason:
        yield f"The trace cannot tell. {prediction.reason}"
        return
    yield f"  {'':<11}{'recorded':>10}{'predicted':>11}{'change':>9}   range"
    for metric, words in METRICS.items():
        values = [
            getattr(each, metric) for each in (prediction.before, prediction.after, prediction.low, prediction.high)
        ]
        if values[0] is not None:
            before, after, low, high = (figure_words(metric, value) for value in values)
            yield f"  {words:<11}{before:>10}{after:>11}{prediction.ratio(metric) - 1:>+z9.0%}   {low} to {high}"
    if leading := leading_after(trace, prediction):
        yield from ("", f"Then {percent(leading.share)} of the time would be spent {leading.text}.")
    yield from ("", "This assumes:", *(f"  - {each}" for each in prediction.assumptions))
