"""Fields, and the domains that have them: rows, spans, tasks, regions, logs, or the lines of a table.

Compiling a filter checks it and touches no column. The work is done when its test is called.
"""

import contextvars
import difflib
import functools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.progress import Progress
from glviewer.core.base.room import large_zeros
from glviewer.core.filters.syntax import (
    BARE,
    WORD_FIELD,
    Comparison,
    FilterError,
    Joined,
    Nested,
    Node,
    Not,
    Token,
    fields_in,
)
from glviewer.core.filters.values import Matches, number_test, text_test
from glviewer.core.index.scoping import CHUNK
from glviewer.core.model.symbols import Strings
from glviewer.core.tables.columns import Column, Unit

Test = Callable[[slice], Array]  # Which of these elements of a domain pass. The result must not be written to.
LazyMask = Callable[[], Array]
Lift = Callable[[LazyMask], Test]  # From the elements of one domain that pass, to those of another.

_TEXTS_AT_ONCE = 64  # between two chances to cancel a slow regular expression
_EVALUATING: contextvars.ContextVar[Progress] = contextvars.ContextVar("evaluating")
_MOST_EXAMPLES = 20_000
_SYNONYMS = {"label": "function", "foreign": "syscall"}  # An eventlog's tables have these headings.
_NAMING_FIELDS = ("name", "label", "message", "function")


@dataclass(frozen=True)
class Field:
    help: str
    compile: Callable[[Comparison | Nested], Test]
    operators: tuple[str, ...]
    examples: Callable[[], Iterable[str]] = tuple  # values for completion, as they are
    inside: Callable[[], "Domain"] | None = None  # what a filter in brackets after it is about


NUMBER_OPERATORS = (">", "<", "=", ">=", "<=", "!=", "in")
TEXT_OPERATORS = ("=", "~", "!=", "!~", "in")
RELATION_OPERATORS = ("=", "(", "~", "!=", "in")


class Domain:
    """A part of a filter that names none of `fields` goes to the `fallback` domain, and its result is lifted."""

    def __init__(self, size: int, progress: Progress) -> None:
        self.size, self._progress = size, progress
        self.fields: dict[str, Field] = {}
        self.fallback: tuple[Callable[[], Domain], Lift] | None = None
        self.exists: Test | None = None
        self.hands_over_mixed = False  # Whether one foreign field is enough to send a part to the fallback.
        self.words_mean_rows = False  # Whether a word on its own is looked for in rows' names, not in its own.

    def own_name(self, field: Token) -> str | None:
        names = (field.text, field.text.removesuffix("_ns"), field.text.lower(), _SYNONYMS.get(field.text.lower()))
        return next((name for name in names if name in self.fields), None)

    def all_fields(self) -> dict[str, Field]:
        fields: dict[str, Field] = {}
        for domain in self._chain():
            fields |= {name: field for name, field in domain.fields.items() if name not in (*fields, WORD_FIELD)}
        return fields | {
            other: fields[name] for other, name in _SYNONYMS.items() if name in fields and other not in fields
        }

    def find(self, field: Token) -> Field | None:
        return next((domain.fields[name] for domain in self._chain() if (name := domain.own_name(field))), None)

    def _chain(self) -> Iterable["Domain"]:
        seen: list[Domain] = []
        domain: Domain | None = self
        while domain and domain not in seen:
            yield domain
            seen.append(domain)
            domain = domain.fallback[0]() if domain.fallback else None

    def mask_of(self, node: Node) -> LazyMask:
        node = self._without_bare_words(node)
        for field in fields_in(node):
            if not self.find(field):
                raise self._unknown(field)
        return self.lazy_mask(self.compile(node))

    def _without_bare_words(self, node: Node) -> Node:
        """A word on its own is a row such as g17, or a part of a name in any case."""
        if isinstance(node, Not):
            return Not(self._without_bare_words(node.inner))
        if isinstance(node, Joined):
            return Joined(node.word, tuple(map(self._without_bare_words, node.parts)))
        if isinstance(node, Nested) or node.operator.kind != BARE:
            return node
        word, operator = node.value, node.operator._replace(kind="operator")
        if word.kind == "word" and self.find(word):
            raise FilterError(
                f"Expected a comparison after `{word.text}`. To find it in names, put it in quotes.", word
            )
        naming = next((name for name in _NAMING_FIELDS if name in self.fields and not self.words_mean_rows), "row")
        in_name = on_field(naming, Comparison(node.field, operator, word), "(?i)" + re.escape(word.text))
        if not self.find(in_name.field):
            raise FilterError("These lines have no names. Compare a column, as in `COLUMN > 5`.", word)
        is_row = Comparison(node.field, operator._replace(text="="), word)
        return Joined("or", (in_name, is_row)) if self.find(node.field) else in_name

    def lazy_mask(self, test: Test) -> LazyMask:
        @functools.cache
        def evaluate() -> Array:
            _EVALUATING.set(self._progress)
            mask = large_zeros(self.size, bool)
            for first in range(0, self.size, CHUNK):
                self._progress.report(first / self.size, "Filtering")
                part = slice(first, min(first + CHUNK, self.size))
                mask[part] = test(part) & self.exists(part) if self.exists else test(part)
            return mask

        return lambda: contextvars.copy_context().run(evaluate)

    def compile(self, node: Node) -> Test:
        if self.fallback and self._is_foreign(node):
            other, lift = self.fallback
            return lift(other().mask_of(node))
        if isinstance(node, Not):
            inner = self.compile(node.inner)
            return lambda part: ~inner(part)
        if isinstance(node, Joined):
            # Foreign parts stay together: `state = a and duration > b` asks for one span that is both.
            foreign = tuple(part for part in node.parts if self._is_foreign(part))
            parts = [part for part in node.parts if not self._is_foreign(part)]
            together = [Joined(node.word, foreign)] if foreign else []
            return joined(node.word, [self.compile(part) for part in together + parts])
        return self.fields[str(self.own_name(node.field))].compile(node)

    def _is_foreign(self, node: Node) -> bool:
        foreign = [not self.own_name(field) for field in fields_in(node)]
        return any(foreign) if self.hands_over_mixed else all(foreign)

    def _unknown(self, field: Token) -> FilterError:
        names = sorted(self.all_fields())
        close = difflib.get_close_matches(field.text[:100].lower(), names, 1)
        advice = f"Did you mean `{close[0]}`?" if close else f"Choose from: {', '.join(names)}."
        return FilterError(f"There is no field `{field.text[:100]}`. {advice}", field)


def joined(word: str, tests: list[Test]) -> Test:
    def test(part: slice) -> Array:
        passes = tests[0](part)
        for following in tests[1:]:
            if passes.all() if word == "or" else not passes.any():
                break
            passes = passes | following(part) if word == "or" else passes & following(part)
        return passes

    return test


def sliced(compute: Callable[[], Array]) -> Test:
    """A test from a whole mask, which is computed when it is first needed."""
    mask = functools.cache(compute)
    return lambda part: mask()[part]


def through(indices: Callable[[slice], Array]) -> Lift:
    """An element passes if the one that it refers to does. -1 refers to none."""

    def lift(mask: LazyMask) -> Test:
        padded = functools.cache(lambda: np.append(mask(), False))
        return lambda part: padded().take(indices(part))

    return lift


def _compared(node: Comparison | Nested) -> Comparison:
    if isinstance(node, Nested):
        raise FilterError(f"`{node.field.text}` takes a comparison such as `=`, not a filter in brackets.", node.field)
    return node


def number_field(help: str, unit: Unit, values: Callable[[slice], Array]) -> Field:
    def compile(node: Comparison | Nested) -> Test:
        passes = number_test(_compared(node), unit)
        return lambda part: passes(values(part))

    return Field(help, compile, NUMBER_OPERATORS)


def text_field(help: str, test_with: Callable[[Matches], Test], examples: Callable[[], Iterable[str]]) -> Field:
    examples = functools.cache(examples)
    return Field(help, lambda node: test_with(text_test(_compared(node))), TEXT_OPERATORS, examples)


def _texts(values: Array, text: Callable[[int], str]) -> Iterable[str]:
    strings = getattr(text, "__self__", None)
    if not isinstance(strings, Strings):
        return map(text, values.tolist())
    # A trace can hold millions of distinct messages, and this is several times quicker than asking for each.
    data, bounds = strings.data.data, map(slice, strings.offsets[values].tolist(), strings.offsets[values + 1].tolist())
    return (str(data[bound], "utf-8", "backslashreplace") for bound in bounds)


def verdicts(values: Array, text: Callable[[int], str], matches: Matches) -> Array:
    """Whether the text of each value matches. Each distinct one is looked at once."""
    distinct, which = np.unique(values, return_inverse=True)
    found, passes = map(bool, map(matches, _texts(distinct, text))), np.empty(len(distinct), bool)
    progress = _EVALUATING.get(None) or Progress()
    for first in range(0, len(distinct), _TEXTS_AT_ONCE):
        progress.report(progress.fraction)
        batch = passes[first : first + _TEXTS_AT_ONCE]
        batch[:] = np.fromiter(found, bool, len(batch))
    return passes[which]


def distinct_texts(values: Array, text: Callable[[int], str]) -> list[str]:
    """The commonest first."""
    distinct, counts = np.unique(values, return_counts=True)
    return list(map(text, distinct[np.argsort(-counts, kind="stable")[:_MOST_EXAMPLES]].tolist()))


def column_field(column: Column, help: str = "") -> Field:
    text, values, missing = column.text, column.values, column.missing
    if text is None:
        field = number_field(help, column.unit, values.__getitem__)
    else:
        field = text_field(
            help,
            lambda matches: lambda part: verdicts(values[part], text, matches),
            lambda: distinct_texts(values[:], text),
        )
    if missing is None:
        return field

    def compile(node: Comparison | Nested) -> Test:
        return joined("and", [lambda part: ~missing[part], field.compile(node)])

    return Field(help, compile, field.operators, field.examples)


def deferred_field(help: str, operators: tuple[str, ...], make: Callable[[], Field]) -> Field:
    """For a field whose very type takes work to learn. Its mistakes show when it is evaluated."""
    field = functools.cache(make)

    def compile(node: Comparison | Nested) -> Test:
        test = functools.cache(lambda: field().compile(node))
        return lambda part: test()(part)

    return Field(help, compile, operators)


@dataclass(frozen=True)
class Target:
    """A domain as relations see it. `spell_out` turns a short form, such as `task = 5`, into a filter of its own."""

    domain: Callable[[], Domain]
    spell_out: Callable[[Comparison], Node]
    examples: Callable[[], Iterable[str]] = tuple

    def mask_of(self, node: Comparison | Nested) -> LazyMask:
        if isinstance(node, Nested):
            return self.domain().mask_of(node.inner)
        operator = node.operator._replace(text=node.operator.text or "=")
        return self.domain().mask_of(self.spell_out(Comparison(node.field, operator, node.value)))


def relation(help: str, target: Target, lift: Lift) -> Field:
    return Field(help, lambda node: lift(target.mask_of(node)), RELATION_OPERATORS, target.examples, target.domain)


def on_field(name: str, node: Comparison, value: str | None = None) -> Comparison:
    """The same comparison of another field. Its errors still point at what the user wrote."""
    return Comparison(
        node.field._replace(text=name), node.operator, node.value if value is None else node.value._replace(text=value)
    )
