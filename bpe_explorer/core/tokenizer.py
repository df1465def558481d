"""A tokenizer is an immutable value: a pipeline, a model, a vocabulary, a template and decoders."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, pairwise
from operator import index
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import STRIDE, Job, finish
from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.base.packed import Flags, Ints, Packed, concatenated
from bpe_explorer.core.encoding.full_trace import trace_text
from bpe_explorer.core.encoding.offsets import place_tokens
from bpe_explorer.core.encoding.sections import ids_of, ids_of_pieces
from bpe_explorer.core.models.boundless import Boundless
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.models.model import Model
from bpe_explorer.core.pipeline.decoders import Decoder, decoded
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.pipeline.pipeline import Pipeline
from bpe_explorer.core.tokens.forms import Rule, forms_of
from bpe_explorer.core.tokens.vocabulary import Token, TokenKind, Vocabulary
from bpe_explorer.core.trace import Trace

if TYPE_CHECKING:
    from bpe_explorer.core.recipe import Recipe


@dataclass(frozen=True)
class Template:
    """The ids that a tokenizer's library puts around a text."""

    before: tuple[int, ...] = ()
    after: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.before) + len(self.after)

    def around(self, ids: NDArray[np.int32]) -> NDArray[np.int32]:
        return np.concatenate([np.array(self.before, np.int32), ids, np.array(self.after, np.int32)])


NO_TEMPLATE = Template()


@dataclass(frozen=True, eq=False)
class Details:
    """What a tokenizer's files said beyond what encoding needs."""

    format: str = ""
    notes: tuple[str, ...] = ()
    sections: Mapping[str, Any] | None = None  # its pipeline, in the words of a tokenizer.json
    affixes: tuple[str, str] = ("", "")  # how it marks a token inside a word, and one that ends it
    config: Mapping[str, Any] = field(default_factory=dict)  # in those of a tokenizer_config.json


@dataclass(frozen=True, eq=False)
class Tokenizer:
    """Step 0 is the alphabet, and step k has the first k merges. A model without merges has only step 0."""

    pipeline: Pipeline
    model: Model
    vocabulary: Vocabulary
    template: Template = NO_TEMPLATE
    decoders: tuple[Decoder, ...] | None = None  # without them, a token decodes to its own bytes
    recipe: "Recipe | None" = None
    details: Details = Details()
    banned: Mapping[Rule, int] = field(default_factory=dict)  # in a fork; each with the step that it had

    def encode(
        self, text: str | bytes, *, step: int | None = None, specials: bool = False, template: bool = False
    ) -> NDArray[np.int32]:
        """The ids of `text` after `step` merges, or all of them.

        `specials` recognises special tokens in the text, and `template` adds those that go around it.
        """
        ids = finish(self.encoding(utf8.to_bytes(text), self.checked_step(step), specials))
        return self.template.around(ids) if template else ids

    def encode_each(self, texts: Sequence[bytes], step: int, specials: bool) -> list[NDArray[np.int32]]:
        """In one pass, which spares each text the cost of setting one up."""
        end = len(self.vocabulary)
        pieces = finish(self.pipeline.apply(Pieces.each_ended_by(end, texts), specials))
        ids = finish(self._ids_of(pieces, step))
        ends = np.flatnonzero(ids == end).tolist()
        return [ids[before + 1 : stop] for before, stop in pairwise([-1, *ends])]

    def decode(self, ids: Iterable[int]) -> bytes:
        """The bytes that `ids` stand for. An end-of-word marker becomes the space between two words."""
        chosen, vocabulary = self._checked_ids(ids), self.vocabulary
        if self.decoders is not None and vocabulary.names is not None:
            names = {token: vocabulary.names[token] for token in np.unique(chosen).tolist()}
            names |= self.pipeline.normalised_contents
            return decoded(list(map(names.__getitem__, chosen.tolist())), self.decoders)
        tokens, ends_word = vocabulary.tokens.take(chosen), vocabulary.ends_word[chosen]
        if self.recipe and self.recipe.pre_tokenizer.drops_whitespace and not self.marks_word_ends:
            ends_word = np.roll(~vocabulary.continues_word[chosen], -1)
        return np.insert(tokens.data, tokens.bounds[1:-1][ends_word[:-1]], ord(" ")).tobytes()

    def encoding(self, text: bytes, step: int, specials: bool) -> Job[NDArray[np.int32]]:
        if isinstance(self.model, Boundless):
            return (yield from self._ids_of((yield from self.pipeline.prepare(text, specials)), step))
        return (yield from ids_of(self.model.at(step), self.pipeline, text, specials, step))

    def trace(self, text: bytes, specials: bool = False, step: int | None = None) -> Job[Trace]:
        """It holds for every step; but WordPiece's only for this one, or else the last."""
        return trace_text(self.pipeline, self.model if step is None else self.model.at(step), text, specials)

    def warming_up(self) -> Job[None]:
        """Derives now what would otherwise be derived on the GUI thread, or at the first key."""
        yield None
        _ = self.pipeline.stages(specials=True), self.first_steps
        _ = self.model.merges.adds_token, self.model.merges.index

    @property
    def merges(self) -> NDArray[np.int32]:
        return self.model.merges.pairs

    @property
    def last_step(self) -> int:
        return len(self.merges)

    @cached_property
    def size(self) -> int:
        """The number of tokens. Where ids have gaps, the highest is more than that."""
        return int(np.count_nonzero(self.vocabulary.kinds))

    def token(self, token_id: int) -> Token:
        return self.vocabulary[token_id]

    def id_made_at(self, step: int) -> int:
        return int(self.model.merges.results[step - 1])

    def step_that_made(self, token_id: int) -> int:
        """The first that does, or 0."""
        return int(self.first_steps[token_id]) if token_id < len(self.vocabulary) else 0

    def is_superword(self, token_id: int) -> bool:
        return bool((step := self.step_that_made(token_id)) and self.model.merges.crosses[step - 1])

    def step_that_joins(self, left: int, right: int) -> int | None:
        return self.model.merges.index.step_of(left, right) or None

    def form_of(self, token_id: int) -> bytes:
        return self._every_form[token_id]

    def rule_at(self, step: int) -> Rule:
        return self.rule_for(*self.merges[step - 1].tolist())

    def rule_for(self, left: int, right: int) -> Rule:
        return Rule(self.form_of(left), self.form_of(right))

    def step_of(self, rule: Rule) -> int | None:
        left, right = self.forms.find(*Packed.of(rule).spans).tolist()
        return None if MISSING in (left, right) else self.step_that_joins(left, right)

    def checked_step(self, step: int | None) -> int:
        if step is None or step == self.last_step:
            return self.last_step
        if not isinstance(self.model.as_trained, Bpe):
            raise UserError(f"There is no step {step}: this {self.model.name} tokenizer has no merges.")
        if not 0 <= step <= self.last_step:
            raise UserError(
                f"There is no step {step}: this tokenizer's steps run from 0 to {self.last_step}."
            )
        return step

    @cached_property
    def first_steps(self) -> Ints:
        return self.model.merges.first_steps(len(self.vocabulary))

    @cached_property
    def marks_word_ends(self) -> bool:
        return bool(self.vocabulary.ends_word.any())

    @cached_property
    def marks_word_starts(self) -> bool:
        return bool(self.vocabulary.continues_word.any())

    @cached_property
    def in_alphabet(self) -> Flags:
        """Which ids are the symbols that a piece is spelled in, before any merge."""
        found = np.zeros(len(self.vocabulary), np.bool_)
        if isinstance(merging := self.model.as_trained, Bpe):
            speller = merging.speller
            found[speller.ids[speller.ids != MISSING]] = True
            found[[] if speller.marker is None else speller.marker] = True
        return found

    @cached_property
    def joinable(self) -> Flags:
        """Which ids a merge may join or make. An added token is among them only if it has that role too."""
        kinds = self.vocabulary.kinds
        joinable: Flags = (kinds == TokenKind.ORDINARY) | (
            (kinds == TokenKind.ADDED) & (self.in_alphabet | (self.first_steps > 0))
        )
        return joinable

    @cached_property
    def forms(self) -> Lexicon:
        """Finds the joinable tokens."""
        return Lexicon(self._every_form.only(self.joinable))

    @cached_property
    def _every_form(self) -> Packed:
        return forms_of(self.vocabulary)

    def _ids_of(self, pieces: Pieces, step: int) -> Job[NDArray[np.int32]]:
        if isinstance(self.model, Boundless):
            placed = yield from place_tokens(self.model, pieces, step, pieces.text_starts)
            return placed.ids.astype(np.int32, copy=False)
        return (yield from ids_of_pieces(self.model.at(step), pieces, step))

    def _checked_ids(self, ids: Iterable[int]) -> Ints:
        numbers, parts, count = map(index, ids), [], len(self.vocabulary)
        while listed := list(islice(numbers, STRIDE)):
            if not 0 <= min(listed) <= max(listed) < count:
                unknown = next(number for number in listed if not 0 <= number < count)
                raise UserError(f"Unknown id {unknown}: this tokenizer's ids run from 0 to {count - 1}.")
            parts.append(np.array(listed, np.int32))
        chosen = concatenated(parts)
        if len(gaps := chosen[self.vocabulary.kinds[chosen] == TokenKind.GAP]):
            raise UserError(f"Unknown id {gaps[0]}: it is a gap in this tokenizer's ids, and has no token.")
        return chosen
