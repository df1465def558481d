"""Cuts a corpus into pieces as it streams by: at special tokens, then, once normalised, by a pattern."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.core.pipeline.clusters import lower_case, normal_form
from bpe_explorer.core.pipeline.finders import WHITESPACE, CharacterClass
from bpe_explorer.core.pipeline.patterns import ALTERNATIVES, compile_pattern
from bpe_explorer.core.pipeline.pieces import ORDINARY, Pieces, Stage
from bpe_explorer.core.pipeline.pipeline import AFTER_HASH, Pipeline, cut_by
from bpe_explorer.core.pipeline.splitters import Keep, Splitter
from bpe_explorer.core.pipeline.streaming import cutter_for, scan

_SPACES = CharacterClass(r"[ \r\n]", "a space or a line end")
# By Hugging Face's names.
NORMALISERS: dict[str, Callable[[], Stage]] = {
    "NFC": partial(normal_form, "NFC"),
    "NFKC": partial(normal_form, "NFKC"),
    "Lowercase": lower_case,
}
_LAST_PLAIN_CHARACTER = regex.compile(rb"(?r)[\x00-\x7f\xe4-\xe9]")  # ASCII, or a Chinese character


@dataclass(frozen=True, eq=False)
class Cut:
    """A stretch of the text and the pieces in it. Stretches follow each other with nothing between."""

    data: bytes
    starts: Ints
    ends: Ints
    special: int = ORDINARY  # which special token this stretch is


@dataclass(frozen=True)
class PreTokenizer:
    pattern: str  # a name or a regular expression
    drops_whitespace: bool = False  # where an end-of-word marker stands for it
    specials: tuple[str, ...] = ()
    normalisers: tuple[str, ...] = ()
    cuts_after_hash: bool = False  # so that no piece starts with the ## that marks WordPiece's inner tokens

    def __post_init__(self) -> None:
        if unknown := set(self.normalisers) - set(NORMALISERS):
            raise UserError(
                f"There is no normaliser {min(unknown)[:40]!r}. There are {', '.join(NORMALISERS)}."
            )
        if self.pattern not in ALTERNATIVES:
            compile_pattern(self.pattern)
        for special in self.specials:
            if not special or utf8.is_stray_byte(utf8.code_points(special)).any():
                raise UserError(f"A special token must be text, and not empty: {special!r} is not.")
        if len(set(self.specials)) < len(self.specials):
            raise UserError("A special token is given twice.")

    @cached_property
    def pipeline(self) -> Pipeline:
        """The same cuts, for a text that is all there."""
        blanks = [Splitter(self._blank, Keep.NOT)] * self.drops_whitespace
        hashes = [AFTER_HASH] * self.cuts_after_hash
        added = tuple(AddedToken(token_id, special) for token_id, special in enumerate(self.specials))
        return Pipeline(
            added,
            tuple(NORMALISERS[name]() for name in self.normalisers),
            (*cut_by(self.pattern), *blanks, *hashes),
        )

    @property
    def _blank(self) -> CharacterClass:
        return _SPACES if self.pattern == "spaces" else WHITESPACE

    def cut(self, chunks: Iterable[bytes]) -> Iterator[Cut | None]:
        """Cut one text. Yields None between chunks, so that a job can pause there."""
        cutter, held = cutter_for(self.pattern), b""
        for data, special, last in self.split_at_specials(chunks):
            if self.normalisers:
                data, held = self._normalised(held + data, last)
            for stretch, ends in cutter.feed(data, last):
                if self.cuts_after_hash and b"#" in stretch:
                    ends = _with_cuts_after_hash(stretch, ends)
                yield self._words_only(stretch, ends) if self.drops_whitespace else _all_of(stretch, ends)
            if special != ORDINARY:
                token = self.specials[special].encode()
                yield Cut(token, np.array([0]), np.array([len(token)]), special)
            yield None

    def split_at_specials(self, chunks: Iterable[bytes]) -> Iterator[tuple[bytes, int, bool]]:
        """Ordinary text, the special token after it if any, and whether the ordinary text ends there."""
        if not self.specials:
            yield from ((chunk, ORDINARY, last) for chunk, last in _with_last(chunks))
            return
        indices = {special.encode(): index for index, special in enumerate(self.specials)}
        longest_first = sorted(indices, key=len, reverse=True)
        finder = regex.compile(b"|".join(map(regex.escape, longest_first)))
        held = b""
        for chunk, last in _with_last(chunks):
            data = held + chunk
            # A match that starts nearer the end than this might be the start of a longer one.
            certain = len(data) if last else len(data) - len(longest_first[0]) + 1
            done = 0
            for match in finder.finditer(data, concurrent=True):
                if match.start() >= certain:
                    break
                yield data[done : match.start()], indices[match[0]], True
                done = match.end()
            certain = max(certain, done)
            yield data[done:certain], ORDINARY, last
            held = data[certain:]

    def _normalised(self, data: bytes, last: bool) -> tuple[bytes, bytes]:
        """And the rest, which may yet be joined by marks. Nothing joins the character before these."""
        found = None if last else _LAST_PLAIN_CHARACTER.search(data)
        certain = len(data) if last else found.start() if found else 0
        pieces = Pieces.of(Packed.of([data[:certain]]))
        for stage in self.pipeline.normalisers:
            pieces = finish(stage.apply(pieces))
        return pieces.data, data[certain:]

    def _words_only(self, data: bytes, ends: Ints) -> Cut:
        splitter = "spaces" if self.pattern == "spaces" else "whitespace"
        runs = ends if self.pattern == splitter and not self.cuts_after_hash else scan(splitter, data)
        cut = _all_of(data, ends if runs is ends else np.union1d(ends, runs))
        # Runs of whitespace and of other characters take turns.
        blank_first = bool(regex.match(self._blank.members, utf8.to_text(data[:4])))
        words = np.searchsorted(runs, cut.starts, "right") % 2 == blank_first
        return Cut(data, cut.starts[words], cut.ends[words])


def _with_cuts_after_hash(data: bytes, ends: Ints) -> Ints:
    is_last = np.frombuffer(data, np.uint8) == ord("#")
    is_last[ends - 1] = True
    return np.flatnonzero(is_last) + 1


def _all_of(data: bytes, ends: Ints) -> Cut:
    return Cut(data, np.concatenate([[0], ends[:-1]]), ends)


def _with_last(chunks: Iterable[bytes]) -> Iterator[tuple[bytes, bool]]:
    yield from ((chunk, False) for chunk in chunks)
    yield b"", True
