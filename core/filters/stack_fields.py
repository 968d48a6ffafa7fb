"""Fields that look at a stack. Each is decided once for each distinct stack."""

import functools
from collections.abc import Callable

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.filters.fields import Field, Test, distinct_texts, text_field, verdicts
from glviewer.core.filters.values import Matches
from glviewer.core.index.stack_search import stacks_holding
from glviewer.core.model.stack_labels import stack_labels, user_functions
from glviewer.core.model.trace import Trace


def stack_fields(trace: Trace, stacks_of: Callable[[slice], Array]) -> dict[str, Field]:
    text = trace.strings.__getitem__

    def field(help: str, decide: Callable[[Matches], Array], examples: Callable[[], list[str]]) -> Field:
        def test_with(matches: Matches) -> Test:
            decided = functools.cache(lambda: decide(matches))
            return lambda part: decided().take(stacks_of(part))

        return text_field(help, test_with, examples)

    def by_frames(help: str, strings: Array) -> Field:
        def decide(matches: Matches) -> Array:
            return stacks_holding(trace, verdicts(strings, text, matches))

        return field(help, decide, lambda: distinct_texts(strings, text))

    def by_tags(matches: Matches) -> Array:
        labels = stack_labels(trace)
        return np.array([any(map(matches, tags)) for tags in labels.tag_sets])[labels.tag_set_of_stack]

    def tags() -> list[str]:
        return sorted({tag for tags in stack_labels(trace).tag_sets for tag in tags}, key=lambda tag: ("." in tag, tag))

    return {
        "tag": field("what its stack shows, such as mutex or http", by_tags, tags),
        "stack": by_frames("any function on its stack", trace.frames.function),
        "file": by_frames("any source file on its stack", trace.frames.file),
        "site": field(
            "the first function of your own code on its stack",
            lambda matches: verdicts(user_functions(trace), text, matches),
            lambda: distinct_texts(user_functions(trace), text),
        ),
    }
