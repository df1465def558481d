"""A tokenizer, whether it was trained here or opened from a file. It is an immutable value.

A text goes through its pipeline, which normalises it and cuts it into pieces, and then through its model,
which turns each piece into tokens. The vocabulary says what each id stands for.
"""

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import STRIDE, Job, finish
from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.base.packed import Flags, Ints, Packed, concatenated
from bpe_explorer.core.encoding.full_trace import trace_text
from bpe_explorer.core.encoding.offsets import PlacedTokens
from bpe_explorer.core.encoding.portions import placed_portions
from bpe_explorer.core.encoding.short_texts import ShortTexts
from bpe_explorer.core.encoding.text_ids import ids_of_pieces, ids_of_text
from bpe_explorer.core.models.model import Model
from bpe_explorer.core.pipeline.decoders import Decoder, decoded, from_spelled_bytes
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.pipeline.pipeline import Pipeline
from bpe_explorer.core.recipe import Recipe
from bpe_explorer.core.tokens.forms import Rule, forms_of
from bpe_explorer.core.tokens.vocabulary import Token, TokenKind, Vocabulary
from bpe_explorer.core.trace import Trace


@dataclass(frozen=True)
class Template:
    """The ids that a tokenizer's library puts around a text, such as BERT's [CLS] and [SEP]."""

    before: tuple[int, ...] = ()
    after: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.before) + len(self.after)

    def around(self, ids: NDArray[np.int32]) -> NDArray[np.int32]:
        return np.concatenate([np.array(self.before, np.int32), ids, np.array(self.after, np.int32)])


NO_TEMPLATE = Template()


class Affixes(NamedTuple):
    """How a tokenizer's file marks where a token stands in its word."""

    inner_prefix: str = ""  # such as ##
    end_suffix: str = ""  # such as </w>


@dataclass(frozen=True, eq=False)
class Details:
    """What a tokenizer's files said beyond what encoding needs. Exports and summaries read it."""

    format: str = ""
    notes: tuple[str, ...] = ()
    sections: Mapping[str, Any] | None = None  # its pipeline, as a tokenizer.json would have it
    affixes: Affixes = field(default_factory=Affixes)
    config: Mapping[str, Any] = field(default_factory=dict)  # as a tokenizer_config.json would have it
    unapplied: Mapping[str, Any] = field(default_factory=dict)  # options that we ignore, such as truncation
    supplied_specials: frozenset[str] = frozenset()  # special tokens that its files lack, and we know of


@dataclass(frozen=True, eq=False)
class Tokenizer:
    """Step 0 is the alphabet, and step k has the first k merges. A model without merges has only step 0.

    Methods that return a `Job` are generators: they yield now and then, so that they can be cancelled.
    """

    pipeline: Pipeline
    model: Model
    vocabulary: Vocabulary
    template: Template = NO_TEMPLATE
    decoders: tuple[Decoder, ...] | None = None  # without them, a token decodes to its own bytes
    recipe: Recipe | None = None  # its pre-tokenizer and alphabet, if it was built as training builds one
    details: Details = Details()
    banned: Mapping[Rule, int] = field(default_factory=dict)  # in a fork; each with the step that it had
    pruned: frozenset[bytes] = frozenset()  # in a fork, the forms of the tokens that pruning removed

    @classmethod
    def from_recipe(cls, recipe: Recipe, model: Model, vocabulary: Vocabulary) -> Self:
        """Return the tokenizer that cuts text as the recipe says, and gives the pieces to this model."""
        return cls(recipe.pre_tokenizer.pipeline, model, vocabulary, recipe=recipe)

    # Encoding and decoding.

    def encode(
        self, text: str | bytes, *, step: int | None = None, specials: bool = False, template: bool = False
    ) -> NDArray[np.int32]:
        """Return the ids of `text` after `step` merges, or after all of them.

        `specials` recognises special tokens in the text, and `template` adds those that go around it.
        """
        data = utf8.to_bytes(text)
        ids = None
        if step is None or step == self.last_step:
            short_texts = self._short_texts_with_specials if specials else self._short_texts
            ids = short_texts.ids_of(data)
        if ids is None:
            ids = finish(self.encoding(data, self.checked_step(step), specials))
        return self.template.around(ids) if template else ids

    def encoding(self, text: bytes, step: int, specials: bool) -> Job[NDArray[np.int32]]:
        """Return the job that `encode` runs, unless the text is short enough for a shortcut."""
        return ids_of_text(self.model, self.pipeline, text, specials, step)

    @cached_property
    def _short_texts(self) -> ShortTexts:
        return ShortTexts(self.model, self.pipeline, specials=False)

    @cached_property
    def _short_texts_with_specials(self) -> ShortTexts:
        return ShortTexts(self.model, self.pipeline, specials=True)

    def encode_each(self, texts: Sequence[bytes], step: int, specials: bool) -> list[NDArray[np.int32]]:
        """Return the ids of each text. All go through in one pass, as setting up a pass takes time."""
        separator = len(self.vocabulary)  # an id that no token has
        pieces = finish(self.pipeline.apply(Pieces.each_ended_by(separator, texts), specials))
        ids = finish(ids_of_pieces(self.model, pieces, step))
        separators = np.flatnonzero(ids == separator).tolist()
        return [ids[before + 1 : after] for before, after in pairwise([-1, *separators])]

    def trace(self, text: bytes, specials: bool = False, step: int | None = None) -> Job[Trace]:
        """Encode a text, and record at which step each gap between two of its symbols closes.

        That gives its tokens at every step. WordPiece is the exception: its trace holds only for `step`.
        """
        model = self.model if step is None else self.model.at(step)
        return trace_text(self.pipeline, model, text, specials)

    def encode_in_portions(self, text: bytes, step: int, specials: bool) -> Iterator[PlacedTokens]:
        """Yield the tokens of a text with their offsets, some at a time, in far less memory than a trace."""
        return placed_portions(self.model, self.pipeline, text, specials, step)

    def decode(self, ids: Iterable[int]) -> bytes:
        """Return the bytes that `ids` stand for. An end-of-word marker becomes the space between words."""
        return b"".join(self.decode_in_portions(ids))

    def decode_in_portions(self, ids: Iterable[int]) -> Iterable[bytes]:
        """Return what `decode` does, in portions. Any mistake is raised at once, before the first of them."""
        chosen = self._checked_ids(ids)
        portions = [slice(first, first + STRIDE) for first in range(0, len(chosen), STRIDE)]
        if self.decoders is None or self.vocabulary.names is None:
            has_space_after = self._spaces_after(chosen)
            return (self._joined_tokens(chosen[some], has_space_after[some]) for some in portions)
        if self.decoders == (from_spelled_bytes,):  # which reads each token by itself
            return (self._run_decoders(chosen[some]) for some in portions)
        return [self._run_decoders(chosen)]

    def _spaces_after(self, ids: Ints) -> Flags:
        """Return which of these tokens end a word that another follows."""
        ends_word: Flags = self.vocabulary.ends_word[ids]
        if self.recipe and self.recipe.pre_tokenizer.drops_whitespace and not self.marks_word_ends:
            # Without a marker, a word ends wherever the next token does not continue it.
            ends_word = np.roll(~self.vocabulary.continues_word[ids], -1)
        ends_word[-1:] = False
        return ends_word

    def _joined_tokens(self, ids: Ints, has_space_after: Flags) -> bytes:
        return self.vocabulary.tokens.take(ids).followed_by(b" ", has_space_after).data.tobytes()

    def _run_decoders(self, ids: Ints) -> bytes:
        """Return the text that the decoders make of these tokens' names."""
        assert self.decoders is not None and self.vocabulary.names is not None
        names = {token: self.vocabulary.names[token] for token in np.unique(ids).tolist()}
        names |= self.pipeline.normalised_contents
        # Unlike `tolist`, the memoryview does not hold a Python integer for every id at once.
        return decoded([names[token] for token in ids.data], self.decoders)

    def warming_up(self) -> Job[None]:
        """Fill the caches now that would otherwise be filled on the GUI thread, or at the first key."""
        yield None
        self.pipeline.stages(specials=True)
        _ = self.first_steps
        _ = self.model.merges.adds_token
        _ = self.model.merges.index

    # Steps and merges.

    @property
    def merges(self) -> NDArray[np.int32]:
        """A row of two ids for each merge. Step k is row k - 1."""
        return self.model.merges.pairs

    @property
    def last_step(self) -> int:
        return len(self.merges)

    def checked_step(self, step: int | None) -> int:
        """Return the step that a user asked for, or the last if they named none. It must exist."""
        if step is None or step == self.last_step:
            return self.last_step
        if not self.model.has_steps:
            raise UserError(f"There is no step {step}: this {self.model.name} tokenizer has no merges.")
        if not 0 <= step <= self.last_step:
            raise UserError(
                f"There is no step {step}: this tokenizer's steps run from 0 to {self.last_step}."
            )
        return step

    @cached_property
    def first_steps(self) -> Ints:
        """For each id, the first step that makes it, or 0 if none does."""
        return self.model.merges.first_steps(len(self.vocabulary))

    def id_made_at(self, step: int) -> int:
        return int(self.model.merges.results[step - 1])

    def step_that_made(self, token_id: int) -> int:
        """Return the first step that makes this token, or 0 if none does."""
        return int(self.first_steps[token_id]) if token_id < len(self.vocabulary) else 0

    def step_that_joins(self, left: int, right: int) -> int | None:
        """Return the step that joins these two ids inside a piece, or None if none does."""
        return self.model.merges.index.step_of(left, right) or None

    # Tokens.

    @cached_property
    def size(self) -> int:
        """The number of tokens. Where ids have gaps, the highest id is more than that."""
        return int(np.count_nonzero(self.vocabulary.is_token))

    def token(self, token_id: int) -> Token:
        return self.vocabulary[token_id]

    def is_superword(self, token_id: int) -> bool:
        """Return whether a supermerge made this token, by joining whole words."""
        step = self.step_that_made(token_id)
        return step > 0 and bool(self.model.merges.crosses[step - 1])

    @cached_property
    def marks_word_ends(self) -> bool:
        """Whether some tokens end in `</w>`."""
        return bool(self.vocabulary.ends_word.any())

    @cached_property
    def marks_word_starts(self) -> bool:
        """Whether the tokens inside a word start with `##`, which tells them from a word's first."""
        return bool(self.vocabulary.continues_word.any())

    @cached_property
    def in_alphabet(self) -> Flags:
        """For each id, whether it is one of the symbols that a piece is spelled in before any merge."""
        found = np.zeros(len(self.vocabulary), np.bool_)
        found[self.model.alphabet_ids] = True
        return found

    @cached_property
    def joinable(self) -> Flags:
        """For each id, whether a merge may join or make it.

        An added token counts only if it is also in the alphabet, or if a merge makes it already.
        """
        kinds = self.vocabulary.kinds
        is_in_merges = self.in_alphabet | (self.first_steps > 0)
        joinable: Flags = (kinds == TokenKind.ORDINARY) | ((kinds == TokenKind.ADDED) & is_in_merges)
        return joinable

    # Forms and rules. A form is a token's bytes with its markers, and a rule is a pair of forms. Unlike ids,
    # they mean the same in every tokenizer.

    @cached_property
    def forms(self) -> Lexicon:
        """Finds a joinable token by its form."""
        return Lexicon(self._every_form.only(self.joinable))

    def form_of(self, token_id: int) -> bytes:
        return self._every_form[token_id]

    def rule_for(self, left: int, right: int) -> Rule:
        return Rule(self.form_of(left), self.form_of(right))

    def rule_at(self, step: int) -> Rule:
        left, right = self.merges[step - 1].tolist()
        return self.rule_for(left, right)

    def step_of(self, rule: Rule) -> int | None:
        """Return the step at which this tokenizer has that merge, or None if it does not have it."""
        left, right = self.forms.find(*Packed.of(rule).spans).tolist()
        if MISSING in (left, right):
            return None
        return self.step_that_joins(left, right)

    @cached_property
    def _every_form(self) -> Packed:
        return forms_of(self.vocabulary)

    def _checked_ids(self, ids: Iterable[int]) -> Ints:
        """Return a user's ids as an array, or name the first that no token has."""
        numbers = map(operator.index, ids)
        count = len(self.vocabulary)
        parts = []
        # They are checked as Python's integers, since one may be too large for an array.
        while some := list(islice(numbers, STRIDE)):
            if min(some) < 0 or max(some) >= count:
                wrong = [number for number in some if not 0 <= number < count]
                raise UserError(f"Unknown id {wrong[0]}: this tokenizer's ids run from 0 to {count - 1}.")
            parts.append(np.array(some, np.int32))
        chosen = concatenated(parts)
        gaps = chosen[self.vocabulary.kinds[chosen] == TokenKind.GAP]
        if len(gaps):
            raise UserError(f"Unknown id {gaps[0]}: it is a gap in this tokenizer's ids, and has no token.")
        return chosen
