"""What the list under the filter bar says about the text that is being typed."""

from typing import TYPE_CHECKING, NamedTuple

from glviewer.core.analysis.explain.span_ids import pasted_id
from glviewer.core.base.text import without_package_path
from glviewer.core.base.units import counted, format_duration
from glviewer.core.filters import FilterError, understood
from glviewer.core.filters.completion import Completion, complete
from glviewer.core.filters.syntax import as_word, lone_word
from glviewer.core.filters.words import nearest_names

if TYPE_CHECKING:
    from glviewer.core.filters.language import Language


class Lead(NamedTuple):
    """A whole filter to choose: one kind of match for a word, or a name near it."""

    title: str
    names: str
    count_words: str
    filter: str


class Advice(NamedTuple):
    source: str
    completion: Completion
    problem: FilterError | None = None
    leads: tuple[Lead, ...] = ()
    finds_nothing: bool = False
    is_span_id: bool = False


def completion_of(language: "Language", source: str, cursor: int) -> Completion:
    """A first word is more likely searched for than the middle of a field's name."""
    completion, word = complete(language.spans(), source, cursor), (lone_word(source) or "").lower()
    if completion.start == 0:
        return completion._replace(suggestions=[each for each in completion.suggestions if each.text.startswith(word)])
    return completion


def advise(language: "Language", source: str, cursor: int) -> Advice:
    completion = completion_of(language, source, cursor)
    if subject := pasted_id(language.trace, source):
        lead = Lead("Span ID", subject.title, format_duration(subject.duration), source)
        return Advice(source, completion, leads=(lead,), is_span_id=True)
    try:
        word = lone_word(understood(language, source))
    except FilterError as error:
        # What is still being typed is not yet a mistake.
        is_unfinished = cursor == len(source) and error.end >= completion.start and completion.suggestions
        return Advice(source, completion, None if is_unfinished or "never closed" in error.problem else error)
    if not word:
        return Advice(source, completion)
    leads = tuple(
        Lead(each.title, ", ".join(map(_short, each.names)), counted(each.number, each.noun), each.filter)
        for each in language.search(word).found
    )
    if leads or completion.suggestions:
        return Advice(source, completion, leads=leads)
    nearest = tuple(Lead("Did you mean", name, "", as_word(name)) for name in nearest_names(language.trace, word))
    return Advice(source, completion, leads=nearest, finds_nothing=True)


def _short(name: str) -> str:
    return name[:100] if " " in name or name.startswith("/") else without_package_path(name[:300])
