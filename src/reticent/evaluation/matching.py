"""Finds labelled strings in a text, as whole words, ignoring case and punctuation."""

import unicodedata


def words_of(text: str) -> str:
    """Return the words, one space apart. Combining marks belong to their word, which `\\w` would split."""
    folded = unicodedata.normalize("NFC", text.casefold())
    return " ".join("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in folded).split())


class Searchable:
    """A text that supports `string in text`."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._words = f" {words_of(text)} "

    def __contains__(self, string: str) -> bool:
        if words := words_of(string):
            return f" {words} " in self._words
        # A string without words, such as an emoji, can only be compared as it is.
        return bool(string.strip()) and string.strip() in self._text
