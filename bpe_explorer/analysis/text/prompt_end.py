"""This file finds the text that would cut the last tokens of a prompt anew, if it came next.

A model has seldom seen such a prompt's tokens before such text, as its training text was encoded whole.

More text can change the last tokens in two ways. A token may reach across the prompt's end, so the rest of
every token that starts like the prompt's end is tried. Or the pipeline may treat the end otherwise, so a
character of each kind is tried. Each try is encoded, so whatever is reported is true.
"""

import codecs
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Quote, Sentence
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Packed, sums_between
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import visible
from bpe_explorer.core.trace import Trace

EXAMPLE_COUNT = 10  # A sentence picks its example from this many.

_TAIL_BYTES = 96  # Only about so much of the prompt's end is encoded with each try.
_MOST_SYMBOLS_TO_PIECE_EDGE = 256
_TRIES_PER_PAUSE = 200
_LONGEST_TEXT_SHOWN = 20
# Letters, digits, signs and spaces; a rare letter, which may be unknown; accents and Korean letters, which
# a normaliser may join to what they follow; and the ends of English contractions, which patterns know.
_PROBES = (
    *"aA0.' \n\r\té中ᚠ\u0301\u0308\u0323\u0327\u3099\u1161\u11a8",
    *("s", "t", "d", "m", "e", "l", "re", "ve", "ll", "'s", "00", "Aa", " a", "\na"),
)


@dataclass(frozen=True)
class ChangedEnd:
    """With `following` after it, the prompt's last tokens, `before`, make way for the tokens `after`."""

    following: bytes
    before: tuple[int, ...]
    after: tuple[int, ...]


def recuts_of(
    tokenizer: Tokenizer,
    trace: Trace,
    step: int,
    specials: bool,
    most: int | None = None,
    only: Callable[[bytes], bool] | None = None,
) -> Job[list[ChangedEnd]]:
    """Return the ways in which more text changes the tokens of the trace's text, or the first `most`.

    Those that make a token with a low id come first, as such a token is usually common. Tokens of
    whitespace alone come after the others, as they make poor examples. With `only`, a text is tried
    only if that function accepts it.
    """
    if len(trace.symbols) == 0:
        return []
    tail = _tail_of(trace, step)
    encoded = yield from tokenizer.encoding(tail, step, specials)
    ids = encoded.tolist()
    # The tokens spell the text as it was normalised, such as in lower case.
    as_spelled = b"".join(tokenizer.token(token).data for token in ids)
    token_ids, overlaps = yield from _tokens_across_end(tokenizer.vocabulary.tokens, {tail, as_spelled})

    recuts: list[ChangedEnd] = []
    tried: set[bytes] = set()
    for first in range(0, len(token_ids) + 1, _TRIES_PER_PAUSE):
        stop = first + _TRIES_PER_PAUSE
        tries: list[bytes] = []
        for token, overlap in zip(token_ids[first:stop], overlaps[first:stop], strict=True):
            tries += _as_whole_characters(tail, tokenizer.vocabulary.tokens[token][overlap:])
        if stop > len(token_ids):  # This is the last batch.
            for probe in _PROBES:
                tries.append(probe.encode())
            tries += _as_whole_characters(tail, b"")
        tries = [each for each in dict.fromkeys(tries) if each and each not in tried]
        if only:
            tries = list(filter(only, tries))
        tried.update(tries)
        recuts += _recuts_among(tokenizer, tail, ids, tries, step, specials)
        if most is not None and len(recuts) >= most:
            break
        yield None
    return recuts[:most]


def sentence_on_end(tokenizer: Tokenizer, recuts: list[ChangedEnd]) -> Sentence:
    """Say whether more text could cut the last tokens anew, with an example."""
    if not recuts:
        return Sentence.plain("No text that was tried after this one changes its last tokens.")
    # The longest text is the likeliest to be a word, which reads best.
    example = max(recuts[:EXAMPLE_COUNT], key=lambda recut: len(recut.following))
    return Sentence.of(
        "More text could change its last tokens. If {following} comes next, {before} becomes {after}.",
        following=Quote(visible(example.following, _LONGEST_TEXT_SHOWN)),
        before=naming.split(tokenizer, list(example.before)),
        after=naming.split(tokenizer, list(example.after)),
    )


def _tail_of(trace: Trace, step: int) -> bytes:
    """Return the end of the text, from the start of a piece, or from that of a token if the piece is long."""
    symbol = trace.symbol_at(len(trace.text) - _TAIL_BYTES)
    first, _ = trace.piece_around(symbol)
    if symbol - first > _MOST_SYMBOLS_TO_PIECE_EDGE:
        first, _ = trace.token_around(symbol, step)
    if first == 0:
        return trace.text
    return trace.text[utf8.character_start(trace.text, int(trace.starts[first])) :]


def _tokens_across_end(tokens: Packed, tails: set[bytes]) -> Job[tuple[list[int], list[int]]]:
    """Return the tokens that start as a tail ends and then go on, and by how many bytes each overlaps."""
    lengths = tokens.lengths
    found = [np.zeros(0, np.int64)]
    overlaps = [np.zeros(0, np.int64)]
    for tail in sorted(tails):
        longer = np.arange(len(tokens))
        for overlap in range(1, len(tail) + 1):
            longer = longer[lengths[longer] > overlap]
            matching = longer
            for offset, byte in enumerate(tail[-overlap:]):
                matching = matching[tokens.data[tokens.bounds[matching] + offset] == byte]
                if len(matching) == 0:
                    break
            found.append(matching)
            overlaps.append(np.full(len(matching), overlap))
            yield None
    ids = np.concatenate(found)
    spellings = tokens.take(ids)
    is_blank = sums_between(spellings.data > ord(" "), spellings.bounds) == 0
    order = np.lexsort((ids, is_blank))
    return ids[order].tolist(), np.concatenate(overlaps)[order].tolist()


def _as_whole_characters(tail: bytes, following: bytes) -> list[bytes]:
    """Return `following`. If it ends inside a character, return it with some ends of that character."""
    decoder = codecs.getincrementaldecoder("utf-8")("ignore")
    decoder.decode((tail + following)[-utf8.LONGEST_CHARACTER :])
    unfinished, _ = decoder.getstate()
    if not unfinished:
        return [following]
    return [following + rest for rest in _ends_of_character(unfinished)]


@lru_cache(maxsize=4096)
def _ends_of_character(start: bytes) -> list[bytes]:
    """Return bytes that finish this character: once as a letter, once as a digit, and so on."""
    end_by_category: dict[str, bytes] = {}
    for padding in (b"", b"\x80", b"\x80\x80"):
        for next_byte in range(0x80, 0xC0):
            end = bytes([next_byte]) + padding
            text = utf8.to_text(start + end)
            if len(text) == 1:
                end_by_category.setdefault(unicodedata.category(text), end)
    return list(end_by_category.values())


def _recuts_among(
    tokenizer: Tokenizer, tail: bytes, ids: list[int], tries: list[bytes], step: int, specials: bool
) -> list[ChangedEnd]:
    """Encode the tail, whose own ids are `ids`, with each try after it. Return the tries that change them."""
    if not tries:
        return []
    recuts = []
    encodings = tokenizer.encode_each([tail + following for following in tries], step, specials)
    for following, encoding in zip(tries, encodings, strict=True):
        new_ids = encoding.tolist()
        kept = min(len(ids), len(new_ids))
        while ids[:kept] != new_ids[:kept]:
            kept -= 1
        if kept < len(ids):
            recuts.append(ChangedEnd(following, tuple(ids[kept:]), tuple(new_ids[kept:])))
    return recuts
