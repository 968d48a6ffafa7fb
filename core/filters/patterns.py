"""Regular expressions that users type. RE2 runs them, with Go's syntax and in linear time."""

import re
from collections.abc import Callable

from glviewer.core.filters.syntax import FilterError, Token

_MOST_MEMORY = 32 << 20  # RE2's default of 8 MB is too little for a counted repeat of a Unicode class.
_NO_LOWER_BOUND = re.compile(r"\{,\d*\}")
_IMPOSSIBLE_REPEAT = "{2,1}"

# How to rewrite what Perl and Python have and RE2 lacks, by the text from the place that RE2 refuses.
_REWRITES = {
    r"\(\?<?=": 'RE2 has no lookahead or lookbehind. Match that text too, or join two tests: `a ~ "x" and a ~ "y"`.',
    r"\(\?<?!": 'RE2 has no lookahead or lookbehind. Exclude with a second test: `a ~ "x" and a !~ "xy"`.',
    r"\\[1-9]|\(\?P=|\(\?\(": "RE2 cannot refer back to a group. List the cases: `aa|bb` for `(a|b)\\1`.",
    r"([*+?]|\{[\d,]+\})\+": "RE2 has no possessive repeats, and needs none. Drop the last `+`.",
    r"\(\?>": "RE2 has no atomic groups, and needs none. Write `(?:` for `(?>`.",
    r"\(\?#": "RE2 has no comments. Remove this one.",
    r"\(\?[ims]*[aux]": "RE2 has only the flags i, m, s and U. Remove the others, and with x its spaces and comments.",
    r"\\Z": "Write `$` for the end of the text.",
    r"\\[uUN]": "Write the character itself, or its number as in `\\x{e9}`.",
    r"\{,": "Write the lower bound too, as in `{0,3}`.",
    r"\{(\d+,)?\d{4}": "RE2 repeats at most 1,000 times. Use `+` or `*`.",
}


def searcher(value: Token) -> Callable[[str], object]:
    """A test of whether the pattern occurs in a text."""
    import re2

    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.max_mem = _MOST_MEMORY
    try:
        search = re2.compile(value.text.encode(errors="replace"), options).search
    except re2.error as error:
        cause, _, culprit = error.args[0].decode(errors="replace").partition(": ")
        raise _refusal(value, cause, culprit) from None
    # RE2 takes `a{,3}` for plain text, which would quietly match nothing. Its parser tells whether that is a repeat.
    if found := _NO_LOWER_BOUND.search(value.text):
        try:
            re2.compile(_NO_LOWER_BOUND.sub(_IMPOSSIBLE_REPEAT, value.text).encode(errors="replace"), options)
        except re2.error:
            raise _refusal(value, "invalid repetition size", found[0]) from None
    return lambda text: search(text.encode(errors="replace"))


def _refusal(value: Token, cause: str, culprit: str) -> FilterError:
    """`culprit` is the part of the pattern that RE2 names, if any. It may also occur where it does no harm."""
    problem = f"Bad regular expression: {cause}."
    if not culprit:
        return FilterError(problem, value)
    at = value.text.find(culprit)
    for construct, advice in _REWRITES.items():
        if found := re.search(f"(?={re.escape(culprit)})(?:{construct})", value.text):
            problem = f"{problem} {advice}"
            at = found.start()
            break
    has_no_escapes = value.kind == "string" and value.end - value.start == len(value.text) + 2
    if at >= 0 and has_no_escapes:
        value = value._replace(start=value.start + 1 + at, end=value.start + 2 + at)
    return FilterError(problem, value)
