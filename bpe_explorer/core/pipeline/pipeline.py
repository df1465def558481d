"""The pipeline: all the stages that turn a text into the pieces (roughly words) that the model encodes.

The stages run in Hugging Face's order:

1. Added tokens, such as <|endoftext|>, are found and set aside whole.
2. The normalisers rewrite the rest of the text, for example into lower case.
3. Those added tokens that are to be looked for in normalised text are found.
4. The pre-tokenizers cut the rest into pieces.

A *special* token is an added token that the user may choose to have read as plain text. The argument
`specials` is true where special tokens are to be recognised. The methods that return a `Job` are
generators that pause now and then.
"""

from dataclasses import dataclass, replace
from functools import cached_property

from bpe_explorer.core.base.job import Job, finish
from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Packed, owners_of
from bpe_explorer.core.pipeline.added_tokens import AddedToken, TakeAdded
from bpe_explorer.core.pipeline.finders import Literal, Pattern
from bpe_explorer.core.pipeline.pieces import Pieces, Stage
from bpe_explorer.core.pipeline.splitters import Keep, Splitter

# With this cut no piece starts with "##", which WordPiece would mistake for its marker of an inner token.
AFTER_HASH = Splitter(Literal("#"), Keep.WITH_PREVIOUS)


@dataclass(frozen=True, eq=False)
class Pipeline:
    """The added tokens and the stages of one tokenizer.

    >>> pipeline = Pipeline(added=(AddedToken(7, "<s>"),), pre_tokenizers=cut_by("gpt2"))
    >>> pieces = finish(pipeline.prepare(b"<s>to be", specials=True))
    >>> list(Packed.cut_from(pieces.data, pieces.starts, pieces.ends)), pieces.tokens.tolist()
    ([b'<s>', b'to', b' be'], [7, -1, -1])
    """

    added: tuple[AddedToken, ...] = ()
    normalisers: tuple[Stage, ...] = ()
    pre_tokenizers: tuple[Stage, ...] = ()
    # Hugging Face normalises an added token before looking for it; SentencePiece's are normal already.
    normalises_added: bool = True

    def stages(self, specials: bool) -> tuple[Stage, ...]:
        """Return all the stages, in the order in which they run."""
        take_raw = _stages_to_take(self._raw_tokens, self._raw_lexicon, specials)
        take_normalised = _stages_to_take(self._normalised_tokens, self._normalised_lexicon, specials)
        return (*take_raw, *self.normalisers, *take_normalised, *self.pre_tokenizers)

    def prepare(self, text: bytes, specials: bool) -> Job[Pieces]:
        """Run all the stages on one text."""
        return self.apply(Pieces.of_text(text), specials)

    def prepare_each(self, texts: Packed, specials: bool) -> Job[Pieces]:
        """Run all the stages on many texts in one pass. Each is treated as a text by itself."""
        return self.apply(Pieces.of(texts), specials)

    def apply(self, pieces: Pieces, specials: bool) -> Job[Pieces]:
        """Run all the stages on these pieces."""
        for stage in self.stages(specials):
            pieces = yield from stage.apply(pieces)
        return pieces

    def history(self, pieces: Pieces, specials: bool) -> Job[list[tuple[Stage, Pieces]]]:
        """Run all the stages on these pieces, and return each stage with the text as it left it."""
        history = []
        for stage in self.stages(specials):
            pieces = yield from stage.apply(pieces)
            history.append((stage, pieces))
        return history

    @property
    def rules(self) -> str:
        """What the normalisers and the pre-tokenizers do, in one line for a message."""
        return "; ".join(stage.rule[:60] for stage in self.normalisers + self.pre_tokenizers)

    @property
    def only_pattern(self) -> str | None:
        """The pattern, if cutting by it is all that the pipeline does to ordinary text, or else None.

        A pipeline that does nothing to ordinary text has the pattern "none".
        """
        if self.normalisers:
            return None
        if not self.pre_tokenizers:
            return "none"
        finder = _sole_pattern(self.pre_tokenizers)
        if finder is None or finder.on_spelled_bytes:
            return None
        return finder.pattern

    def only_scanner(self, specials: bool) -> str | None:
        """Return the pattern's name if running its scanner is all there is to do, or else None.

        A scanner is compiled code for one named pattern. Such a text can be encoded by a quicker way.
        """
        finder = _sole_pattern(self.stages(specials))
        if finder is None or not finder.has_scanner:
            return None
        return finder.pattern

    def added_texts(self, specials: bool) -> list[bytes]:
        """Return what each added token that could be taken looks like, at the stage that looks for it."""
        texts = []
        for token in self.added:
            if token.special and not specials:
                continue
            if token.normalized:
                texts.append(self.normalised_contents.get(token.id, b""))
            else:
                texts.append(token.content.encode())
        return [text for text in texts if text]

    @cached_property
    def without_cuts(self) -> "Pipeline":
        """This pipeline without its pre-tokenizers, but for AFTER_HASH, which the model cannot do without."""
        needed = tuple(stage for stage in self.pre_tokenizers if stage == AFTER_HASH)
        return replace(self, pre_tokenizers=needed)

    @cached_property
    def normalised_contents(self) -> dict[int, bytes]:
        """The text to look for, by id, of each added token that is looked for after the normalisers."""
        tokens = self._normalised_tokens
        contents = Packed.of([token.content.encode() for token in tokens])
        pieces = Pieces.of(contents)
        if self.normalises_added:
            for stage in self.normalisers:
                pieces = finish(stage.apply(pieces))

        # A content that was normalised away has no piece, so each piece is traced to where it came from.
        original_starts, _ = pieces.spans_in(None, pieces.starts, pieces.ends)
        owners = owners_of(original_starts, starts=contents.bounds[:-1])
        texts = Packed.cut_from(pieces.data, pieces.starts, pieces.ends)
        return {tokens[owner].id: text for owner, text in zip(owners, texts, strict=True)}

    @cached_property
    def _raw_tokens(self) -> tuple[AddedToken, ...]:
        """The added tokens that are looked for before the normalisers."""
        return tuple(token for token in self.added if not token.normalized)

    @cached_property
    def _raw_lexicon(self) -> Lexicon:
        return Lexicon(Packed.of([token.content.encode() for token in self._raw_tokens]))

    @cached_property
    def _normalised_tokens(self) -> tuple[AddedToken, ...]:
        """The added tokens that are looked for after the normalisers."""
        return tuple(token for token in self.added if token.normalized)

    @cached_property
    def _normalised_lexicon(self) -> Lexicon:
        contents = [self.normalised_contents.get(token.id, b"") for token in self._normalised_tokens]
        return Lexicon(Packed.of(contents))


def cut_by(pattern: str) -> tuple[Stage, ...]:
    """Return the pre-tokenizers that cut by this pattern, which is a name or a regular expression."""
    if pattern == "none":
        return ()
    return (Splitter(Pattern(pattern)),)


def _stages_to_take(tokens: tuple[AddedToken, ...], lexicon: Lexicon, specials: bool) -> tuple[Stage, ...]:
    """Return the one stage that takes these added tokens, or no stage if none of them could be taken."""
    for token in tokens:
        if specials or not token.special:
            return (TakeAdded(tokens, lexicon, takes_specials=specials),)
    return ()


def _sole_pattern(stages: tuple[Stage, ...]) -> Pattern | None:
    """Return the pattern if there is just one stage and it cuts around that pattern's matches."""
    if len(stages) != 1:
        return None
    stage = stages[0]
    if isinstance(stage, Splitter) and isinstance(stage.finder, Pattern) and stage.keep is Keep.APART:
        return stage.finder
    return None
