"""The stages in their order: added tokens, normalisers, added tokens again, pre-tokenizers."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bpe_explorer.core.base.job import Job, finish
from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.pipeline.added_tokens import AddedToken, TakeAdded
from bpe_explorer.core.pipeline.finders import Literal, Pattern
from bpe_explorer.core.pipeline.pieces import Pieces, Stage
from bpe_explorer.core.pipeline.splitters import Keep, Splitter

AFTER_HASH = Splitter(Literal("#"), Keep.WITH_PREVIOUS)


@dataclass(frozen=True, eq=False)
class Pipeline:
    added: tuple[AddedToken, ...] = ()
    normalisers: tuple[Stage, ...] = ()
    pre_tokenizers: tuple[Stage, ...] = ()
    # Hugging Face normalises an added token before looking for it; SentencePiece's are normal already.
    normalises_added: bool = True

    @property
    def only_pattern(self) -> str | None:
        """The pattern, if cutting by it is all that the pipeline does to ordinary text."""
        match self.normalisers, self.pre_tokenizers:
            case (), ():
                return "none"
            case (), (Splitter(Pattern(pattern, on_spelled_bytes=False), Keep.APART),):
                return pattern
        return None

    def only_scanner(self, specials: bool) -> str | None:
        """The name of the scanner, if running it is all there is to do."""
        match self.stages(specials):
            case (Splitter(Pattern() as finder, Keep.APART),) if finder.has_scanner:
                return finder.pattern
        return None

    @cached_property
    def without_cuts(self) -> "Pipeline":
        """But for those that the model cannot do without."""
        return replace(
            self, pre_tokenizers=tuple(stage for stage in self.pre_tokenizers if stage == AFTER_HASH)
        )

    @property
    def rules(self) -> str:
        return "; ".join(stage.rule[:60] for stage in self.normalisers + self.pre_tokenizers)

    def stages(self, specials: bool) -> tuple[Stage, ...]:
        early, late = (
            [TakeAdded(tokens, lexicon, specials)] * any(specials or not token.special for token in tokens)
            for tokens, lexicon in (self._early, self._late)
        )
        return *early, *self.normalisers, *late, *self.pre_tokenizers

    def prepare(self, text: bytes, specials: bool) -> Job[Pieces]:
        return self.prepare_each(Packed.of([text]), specials)

    def prepare_each(self, texts: Packed, specials: bool) -> Job[Pieces]:
        """Each is a text by itself."""
        return self.apply(Pieces.of(texts), specials)

    def apply(self, pieces: Pieces, specials: bool) -> Job[Pieces]:
        for stage in self.stages(specials):
            pieces = yield from stage.apply(pieces)
        return pieces

    def history(self, text: bytes, specials: bool) -> Job[list[tuple[Stage, Pieces]]]:
        pieces, history = Pieces.of(Packed.of([text])), []
        for stage in self.stages(specials):
            pieces = yield from stage.apply(pieces)
            history.append((stage, pieces))
        return history

    @cached_property
    def normalised_contents(self) -> dict[int, bytes]:
        """By id, of the added tokens that are looked for after the normalisers."""
        tokens = [token for token in self.added if token.normalized]
        contents = Packed.of([token.content.encode() for token in tokens])
        pieces = Pieces.of(contents)
        for stage in self.normalisers * self.normalises_added:
            pieces = finish(stage.apply(pieces))
        # A content that was normalised away has no piece, so each piece is traced to where it came from.
        starts, _ = pieces.spans_in(None, pieces.starts, pieces.ends)
        owners = np.searchsorted(contents.bounds, starts, "right") - 1
        texts = Packed.cut_from(pieces.data, pieces.starts, pieces.ends)
        return {tokens[min(at, len(tokens) - 1)].id: text for at, text in zip(owners, texts, strict=True)}

    @cached_property
    def _early(self) -> tuple[tuple[AddedToken, ...], Lexicon]:
        tokens = tuple(token for token in self.added if not token.normalized)
        return tokens, Lexicon(Packed.of([token.content.encode() for token in tokens]))

    @cached_property
    def _late(self) -> tuple[tuple[AddedToken, ...], Lexicon]:
        tokens = tuple(token for token in self.added if token.normalized)
        return tokens, Lexicon(Packed.of([self.normalised_contents.get(token.id, b"") for token in tokens]))


def cut_by(pattern: str) -> tuple[Stage, ...]:
    return () if pattern == "none" else (Splitter(Pattern(pattern)),)
