"""Fuzzy matching of what the user types against names."""

import re


def fuzzy_pattern(word: str) -> re.Pattern[str]:
    """Matches the word's letters in order, within one line, in linear time."""
    letters = [re.escape(letter) for letter in word.lower()]
    return re.compile("^" + "".join(f"[^\\n{letter}]*+({letter})" for letter in letters) + ".*", re.MULTILINE)


def fuzzy_score(word: str, text: str, scattered: re.Match[str]) -> int:
    """From 1 to 300, for a `text` that `scattered` matched. Whole runs score higher, most at a word's start."""
    at = text.rfind(word)
    if at < 0:
        return max(1, 100 - (scattered.end(len(word)) - scattered.start(1) - len(word)))
    starts_word = at == 0 or not text[at - 1].isalnum()
    return 200 + 50 * starts_word + 50 * len(word) // len(text)


def matched_positions(query: str, text: str) -> set[int]:
    """Which characters of `text` to show as matched."""
    positions: set[int] = set()
    lowered = text.lower()
    for word in query.lower().split():
        if (at := lowered.rfind(word)) >= 0:
            positions.update(range(at, at + len(word)))
        elif match := fuzzy_pattern(word).match(lowered):
            positions.update(match.start(group + 1) for group in range(len(word)))
    return positions
