"""Text as words, whatever its case and punctuation."""

from unicodedata import normalize

import regex

# Scripts without spaces count by the character.
_WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}]"
    r"|(?:[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}]]|(?<=\p{L})'(?=\p{L}))+",
    regex.V1,
)
_APOSTROPHES = str.maketrans("’ʼ`´", "''''", "\u00ad")


def words(text: str) -> list[str]:
    return _WORD.findall(normalize("NFKC", text.translate(_APOSTROPHES)).casefold())
