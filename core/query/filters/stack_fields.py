"""Fields that look at a stack. Each is decided once for each distinct stack."""

import functools
from collections.abc import Callable

import numpy as np

from glviewer.core.analysis.meaning import meaning_of, user_functions
from glviewer.core.analysis.stack_search import stacks_holding
from glviewer.core.arrays import Array
from glviewer.core.model.trace import Trace
from glviewer.core.query.filters.fields import Field, Test, distinct_texts, text_field, verdicts
from glviewer.core.query.filters.values import Matches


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
        meaning = meaning_of(trace)
        return np.array([any(map(matches, tags)) for tags in meaning.tag_sets])[meaning.tag_set_of_stack]

    def tags() -> list[str]:
        return sorted({tag for tags in meaning_of(trace).tag_sets for tag in tags}, key=lambda tag: ("." in tag, tag))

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
