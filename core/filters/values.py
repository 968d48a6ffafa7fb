"""Turns one comparison into a test of numbers or of text."""

import operator
import re
from collections.abc import Callable
from decimal import Decimal

from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import parse_time
from glviewer.core.filters.patterns import searcher
from glviewer.core.filters.syntax import Comparison, FilterError, Token
from glviewer.core.tables.columns import Unit

Matches = Callable[[str], object]  # The result counts as true if the text matches.

_ORDERINGS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NUMBER = re.compile(r"(-?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][-+]?\d{1,2})?) ?([kMGT]?B)?")
_BYTES_IN = {None: 1, "B": 1, "kB": 10**3, "MB": 10**6, "GB": 10**9, "TB": 10**12}


def _operator_of(node: Comparison) -> str:
    if not node.operator.text:
        raise FilterError("Expected a comparison such as `=`, `>` or `~` here.", node.operator)
    return node.operator.text


def number_test(node: Comparison, unit: Unit) -> Callable[[Array], Array]:
    if _operator_of(node) == "~":
        raise FilterError(f"`{node.field.text}` is a number, and `~` matches text.", node.operator)
    compare, number = _ORDERINGS[node.operator.text], _number(node.value, unit)
    return lambda values: compare(values, number)


def _number(value: Token, unit: Unit) -> int | float:
    if unit in (Unit.TIME, Unit.DURATION):
        try:
            return parse_time(value.text)
        except TraceError as error:
            raise FilterError(str(error), value) from None
    found = _NUMBER.fullmatch(value.text)
    if not found or (found[2] and unit != Unit.BYTES):
        raise FilterError(f"Expected {'a size such as 64kB' if unit == Unit.BYTES else 'a number'} here.", value)
    number = Decimal(found[1]) * _BYTES_IN[found[2]]
    return int(number) if number == int(number) else float(number)


def text_test(node: Comparison) -> Matches:
    if _operator_of(node) == "=":
        return node.value.text.__eq__
    if node.operator.text != "~":
        raise FilterError(f"`{node.field.text}` is text. Compare it with `=`, `!=`, `~` or `!~`.", node.operator)
    return searcher(node.value)
