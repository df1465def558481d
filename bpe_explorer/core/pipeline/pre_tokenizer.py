"""How the tokenizers that are trained here cut text into pieces (roughly words), which merges never cross.

The text is cut at its special tokens, such as <|endoftext|>. What lies between them is normalised, and then
cut by a pattern. There are two ways to do this, and a test holds them equal:

- `PreTokenizer.cut` is for training. It takes a corpus in chunks, and holds only a little of it at a time.
- `PreTokenizer.pipeline` is for encoding. It takes a whole text, and keeps the way back to its offsets.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.core.pipeline.clusters import lower_case, normal_form
from bpe_explorer.core.pipeline.cutters import cutter_for
from bpe_explorer.core.pipeline.finders import WHITESPACE, CharacterClass
from bpe_explorer.core.pipeline.patterns import ALTERNATIVES, compile_pattern
from bpe_explorer.core.pipeline.pieces import ORDINARY, Pieces, Stage
from bpe_explorer.core.pipeline.pipeline import AFTER_HASH, Pipeline, cut_by
from bpe_explorer.core.pipeline.splitters import Keep, Splitter
from bpe_explorer.core.pipeline.streaming import scan

# These make the normalisers that training can use. The names are Hugging Face's.
NORMALISERS: dict[str, Callable[[], Stage]] = {
    "NFC": partial(normal_form, "NFC"),
    "NFKC": partial(normal_form, "NFKC"),
    "Lowercase": lower_case,
}

_SPACES = CharacterClass(r"[ \r\n]", "a space or a line end")
# This searches backwards, for an ASCII byte or the first byte of a Chinese character.
_LAST_PLAIN_CHARACTER = regex.compile(rb"(?r)[\x00-\x7f\xe4-\xe9]")


@dataclass(frozen=True, eq=False)
class Cut:
    """A stretch of the normalised text, and the pieces in it, which are each `data[start:end]`.

    The stretches of a text follow each other with nothing between. A special token is a stretch of its own.
    """

    data: bytes
    starts: Ints
    ends: Ints
    special: int = ORDINARY  # the index of the special token that this stretch is, if it is one


@dataclass(frozen=True)
class PreTokenizer:
    """The settings by which text is cut.

    >>> pre_tokenizer = PreTokenizer("gpt2", specials=("<s>",), normalisers=("Lowercase",))
    >>> for cut in pre_tokenizer.cut([b"To B", b"e<", b"s>Or"]):
    ...     if cut is not None:
    ...         print(list(Packed.cut_from(cut.data, cut.starts, cut.ends)), cut.special)
    [b'to', b' be'] -1
    [b'<s>'] 0
    [b'or'] -1
    """

    pattern: str  # a name, such as "gpt2", or a regular expression
    drops_whitespace: bool = False  # this is for models in which a marker stands for it, such as </w>
    specials: tuple[str, ...] = ()  # a special token's id is its index here
    normalisers: tuple[str, ...] = ()  # keys of NORMALISERS, in the order in which they run
    cuts_after_hash: bool = False  # so that no piece starts with the ## that marks WordPiece's inner tokens
    word_pattern: str | None = None  # only in SuperBPE, whose first stage cuts the corpus by this instead

    def __post_init__(self) -> None:
        """Refuse settings that cannot work."""
        if unknown := set(self.normalisers) - set(NORMALISERS):
            raise UserError(
                f"There is no normaliser {min(unknown)[:40]!r}. There are {', '.join(NORMALISERS)}."
            )
        if self.pattern not in ALTERNATIVES:  # the named patterns are known to be valid
            compile_pattern(self.pattern)
        for special in self.specials:
            if not special or utf8.is_stray_byte(utf8.code_points(special)).any():
                raise UserError(f"A special token must be text, and not empty: {special!r} is not.")
        if len(set(self.specials)) < len(self.specials):
            raise UserError("A special token is given twice.")

    @cached_property
    def pipeline(self) -> Pipeline:
        """The stages that make the same cuts as `cut`, in a text that is all there."""
        added = tuple(AddedToken(token_id, special) for token_id, special in enumerate(self.specials))
        normalisers = tuple(NORMALISERS[name]() for name in self.normalisers)
        pre_tokenizers = list(cut_by(self.pattern))
        if self.drops_whitespace:
            pre_tokenizers.append(Splitter(self._blank, Keep.NOT))
        if self.cuts_after_hash:
            pre_tokenizers.append(AFTER_HASH)
        return Pipeline(added, normalisers=normalisers, pre_tokenizers=tuple(pre_tokenizers))

    @property
    def for_first_stage(self) -> "PreTokenizer | None":
        """What cuts the corpus into words for SuperBPE's first stage, or None if there is no such stage."""
        if self.word_pattern is None:
            return None
        return replace(self, pattern=self.word_pattern, word_pattern=None)

    def cut(self, chunks: Iterable[bytes]) -> Iterator[Cut | None]:
        """Cut one text, which comes in chunks. It also yields None now and then, so that a job can pause."""
        cutter = cutter_for(self.pattern)
        not_yet_normalised = b""
        for data, last, special in _split_at_specials(chunks, self.specials):
            if self.normalisers:
                data = not_yet_normalised + data
                certain_end = len(data) if last else _end_of_settled_text(data)
                not_yet_normalised = data[certain_end:]
                data = self._normalised(data[:certain_end])
            for stretch, edges in cutter.feed(data, last):
                yield self._pieces_of(stretch, edges)
            if special != ORDINARY:
                token = self.specials[special].encode()
                yield Cut(token, starts=np.array([0]), ends=np.array([len(token)]), special=special)
            yield None

    @property
    def _blank(self) -> CharacterClass:
        """The characters that `drops_whitespace` drops. The pattern "spaces" has its own idea of them."""
        return _SPACES if self.pattern == "spaces" else WHITESPACE

    def _normalised(self, data: bytes) -> bytes:
        pieces = Pieces.of(Packed.of([data]))
        for stage in self.pipeline.normalisers:
            pieces = finish(stage.apply(pieces))
        return pieces.data

    def _pieces_of(self, data: bytes, edges: Ints) -> Cut:
        """Return the final pieces of a stretch, given 0 and then where each of the pattern's pieces ends."""
        if self.cuts_after_hash and b"#" in data:
            edges = _with_cuts_after_hash(data, edges)
        if self.drops_whitespace:
            return self._without_whitespace(data, edges)
        return Cut(data, starts=edges[:-1], ends=edges[1:])

    def _without_whitespace(self, data: bytes, edges: Ints) -> Cut:
        """Cut also wherever whitespace starts or ends, and keep the pieces that are not whitespace."""
        # Each of these two patterns cuts a text into runs of whitespace and runs of other characters.
        run_pattern = "spaces" if self.pattern == "spaces" else "whitespace"
        if self.pattern == run_pattern and not self.cuts_after_hash:
            run_ends = edges[1:]
        else:
            run_ends = scan(run_pattern, data)
            edges = np.union1d(edges, run_ends)
        starts = edges[:-1]
        ends = edges[1:]

        # The two kinds of run take turns, so the words are either all the odd runs or all the even ones.
        opening = utf8.to_text(data[: utf8.LONGEST_CHARACTER])
        first_word_run = 1 if regex.match(self._blank.members, opening) else 0
        run_of_piece = np.searchsorted(run_ends, starts, "right")
        is_word = run_of_piece % 2 == first_word_run
        return Cut(data, starts[is_word], ends[is_word])


def _split_at_specials(
    chunks: Iterable[bytes], specials: tuple[str, ...]
) -> Iterator[tuple[bytes, bool, int]]:
    """Yield the ordinary text between the special tokens, in portions, as `(data, last, special)`.

    `last` says that the ordinary text stops after `data`, at a special token or at the end of the chunks.
    `special` is the index of that token, or else ORDINARY.
    """
    if not specials:
        for chunk, last in _with_last(chunks):
            yield chunk, last, ORDINARY
        return

    index_by_token = {special.encode(): index for index, special in enumerate(specials)}
    longest_first = sorted(index_by_token, key=len, reverse=True)
    longest_length = len(longest_first[0])
    any_special = regex.compile(b"|".join(map(regex.escape, longest_first)))
    held = b""
    for chunk, last in _with_last(chunks):
        data = held + chunk
        # A token that starts nearer the end than this might go on in the next chunk.
        certain_end = len(data) if last else len(data) - longest_length + 1
        done = 0
        for match in any_special.finditer(data, concurrent=True):
            if match.start() >= certain_end:
                break
            yield data[done : match.start()], True, index_by_token[match.group()]
            done = match.end()
        certain_end = max(certain_end, done)
        yield data[done:certain_end], last, ORDINARY
        held = data[certain_end:]


def _with_last(chunks: Iterable[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Yield each chunk with whether it is the last. An empty chunk is added to be the last."""
    for chunk in chunks:
        yield chunk, False
    yield b"", True


def _end_of_settled_text(data: bytes) -> int:
    """Return how much of the data can be normalised now, whatever text comes next.

    The last characters may yet be joined by accents. But an ASCII or Chinese character never joins what is
    before it, so all is settled up to the last of those.
    """
    found = _LAST_PLAIN_CHARACTER.search(data)
    return found.start() if found else 0


def _with_cuts_after_hash(data: bytes, edges: Ints) -> Ints:
    """Return these edges of pieces, together with one after each "#" in the data."""
    is_edge = np.zeros(len(data) + 1, bool)
    is_edge[1:] = np.frombuffer(data, np.uint8) == ord("#")
    is_edge[edges] = True
    return np.flatnonzero(is_edge)
