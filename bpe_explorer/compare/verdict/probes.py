"""Probes are texts on which two tokenizers might give different ids. Each is valid Unicode, and not empty.

They are the same at every run, so a verdict can be repeated.
"""

import random
import string
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.packed import Packed

# Something of each kind that normalisers and patterns tell apart. What is easiest to read comes first.
_WORDS_AND_SPACES = ("a", "the", "The", "THE", " ", "  ")
_NUMBERS_AND_SIGNS = ("1", "2024", ".", "...", "'s", "'S", "'ll", "-", "_", "/", "(", "$")
_LINE_ENDS_AND_TABS = ("\n", "\n\n", "\t", "\r\n")
_OTHER_SCRIPTS = ("é", "É", "ß", "я", "中", "文", "の", "한", "कि", "ก็", "٣")
_OTHER_SIGNS = ("½", "ﬁ", "Ａ", "’", "。", "▁", "##", "🙂")
_HARD_TO_SEE = ("e\u0301", "\u0301", "\xa0", "\u200b", "\u3000", "\ufeff", "\0", "\U00013000")
_FRAGMENTS = (
    *_WORDS_AND_SPACES,
    *_NUMBERS_AND_SIGNS,
    *_LINE_ENDS_AND_TABS,
    *_OTHER_SCRIPTS,
    *_OTHER_SIGNS,
    *_HARD_TO_SEE,
)
_RUN_LENGTHS = (*range(3, 34), 64, 128, 256, 1024)
_RANDOM_TEXTS = 3000
_FRAGMENTS_IN_A_TEXT = 8
_TOKENS_IN_A_TEXT = 12
_CHARACTERS_IN_A_TEXT = 64

# A suspect may show only inside a word, at a word's start, or beside a space.
_SURROUNDINGS = (("", ""), ("a ", ""), ("", " a"), ("a", "a"), ("q", ""), ("", "q"), (" ", " "), ("1", "1"))
_NEIGHBOURS = (*string.ascii_letters, *string.digits, *string.punctuation, *_FRAGMENTS)
_CLOSELY_TRIED = 30  # This many of the suspects are also tried beside every neighbour.

_CONTINUATIONS = range(0x80, 0xC0)  # In UTF-8, these bytes follow a character's first.
# A token may start with the last 1, 2 or 3 bytes of a character. These beginnings can make it whole.
_BEGINNINGS = {
    1: (b"\xc2", b"\xd7", b"\xe4\xb8", b"\xea\x99", b"\xf0\x93\x80"),
    2: (b"\xe4", b"\xe1", b"\xea", b"\xf0\x9f", b"\xf0\x93"),
    3: (b"\xf0", b"\xf1"),
}
# One of these may complete a character of which a token has only the beginning.
_ENDINGS = [bytes([byte]) * length for length in (1, 2, 3) for byte in (0x80, 0x99, 0xA5, 0xBF)]

_STRETCH = 4000  # bytes of a user's file in one probe
_OVERLAP = 400


def around(suspects: Sequence[bytes]) -> Iterator[str]:
    """Yield the suspects alone, and then in ever more surroundings."""
    texts = list(dict.fromkeys(text for suspect in suspects for text in _completed(suspect)))
    for before, after in _SURROUNDINGS:
        for text in texts:
            yield before + text + after
    for text in texts[:_CLOSELY_TRIED]:
        yield text + text
        for neighbour in _NEIGHBOURS:
            yield neighbour + text
            yield text + neighbour


def tricky_texts() -> Iterator[str]:
    """Yield the fragments alone, in pairs, in long runs, and in random mixtures."""
    yield from _FRAGMENTS
    yield from map("".join, product(_FRAGMENTS, repeat=2))
    for length, fragment in product(_RUN_LENGTHS, "a10 \n.=中"):
        yield fragment * length
    chance = random.Random(0)
    for _ in range(_RANDOM_TEXTS):
        yield "".join(chance.choices(_FRAGMENTS, k=_FRAGMENTS_IN_A_TEXT))


def token_texts(tokens: Sequence[bytes]) -> Iterator[str]:
    """Yield a text for each token. A new cut can change ids only where some token would reach across it."""
    for token in tokens:
        yield from _completed(token)[:1]


def token_mixtures(tokens: Sequence[bytes]) -> Iterator[str]:
    """Yield every token among random others, where it must be made by merges and cannot be looked up."""
    shuffled = random.Random(0).sample(tokens, len(tokens))
    for start in range(0, len(shuffled), _TOKENS_IN_A_TEXT):
        text = b"".join(shuffled[start : start + _TOKENS_IN_A_TEXT]).decode(errors="ignore")
        if text:
            yield text


def every_character() -> Iterator[str]:
    """Yield texts that hold all the characters of Unicode between them, except those for private use."""
    for start in range(0, sys.maxunicode + 1, _CHARACTERS_IN_A_TEXT):
        characters = map(chr, range(start, start + _CHARACTERS_IN_A_TEXT))
        assigned = [each for each in characters if unicodedata.category(each) not in ("Cn", "Co", "Cs")]
        if assigned:
            yield " ".join(assigned)


def stretches_of(files: Iterable[Packed]) -> Iterator[str]:
    """Yield the documents of the user's files, in stretches that overlap."""
    for documents in files:
        for document in documents:
            for start in range(0, len(document), _STRETCH - _OVERLAP):
                text = document[start : start + _STRETCH].decode(errors="ignore")
                if text:
                    yield text


def _completed(data: bytes) -> list[str]:
    """Return texts that hold these bytes. Where those start or end inside a character, it is made whole."""
    if utf8.is_valid(data):
        return [data.decode()] if data else []
    loose_bytes = len(data) - len(data.lstrip(bytes(_CONTINUATIONS)))
    beginnings = _BEGINNINGS.get(loose_bytes, (b"",))
    wholes = [beginning + data + ending for beginning, ending in product(beginnings, [b"", *_ENDINGS])]
    return [whole.decode() for whole in wholes if utf8.is_valid(whole)]
