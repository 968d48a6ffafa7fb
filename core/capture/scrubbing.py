"""Takes credentials out of text that may repeat a request, however it escapes them."""

import html
import re
from collections.abc import Iterable

_SHORTEST_UNMISTAKABLE = 4  # A shorter secret is also a part of ordinary words.


def _spellings(character: str) -> str:
    """A pattern for it as it is, percent-encoded any number of times, and escaped for HTML, JSON or Go."""
    code = ord(character)
    encoded = character.encode(errors="surrogateescape")
    forms = [
        "".join(f"%(?:25)*{byte:02x}" for byte in encoded),
        f"&#0*{code};|&#x0*{code:x};",
        rf"\\u{code:04x}",
        re.escape(html.escape(character)),
        re.escape(f"\\{character}"),
        re.escape(character),
    ]
    if character in " +":  # A query has the one for the other.
        forms.append("[ +]|%(?:25)*2[0b]|&#43;")
    return f"(?>{'|'.join(forms)})" if character not in "%&\\" else f"(?:{'|'.join(forms)})"


def scrubbed(text: str, secrets: Iterable[str], with_short_ones: bool) -> str:
    """Each secret goes, and so does each word of it, such as one cookie's value. Short ones go only as whole words."""
    words = {word for secret in secrets for word in (secret, *re.split(r"[\s;]+|=(?=[^=])", secret))}
    for word in sorted(words - {"", "Bearer", "Basic"}, key=len, reverse=True):
        pattern = "".join(map(_spellings, word))
        if len(word) >= _SHORTEST_UNMISTAKABLE:
            text = re.sub(pattern, "…", text, flags=re.IGNORECASE)
        elif with_short_ones:
            text = re.sub(rf"(?:(?<!\w)|(?<=%3[ad])){pattern}(?!\w)", "…", text, flags=re.IGNORECASE)
    return re.sub(r"\b(Basic|Bearer) [\w+/=.~-]{8,}", r"\1 …", text)
