"""Edits a BPE tokenizer's merge list as it stands, with no training. Every token that is left keeps its id.

Merges are named by rules. A rule is a pair of forms, and a form is a token's bytes with its markers. So a
rule can name tokens that the tokenizer does not have yet.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.base.packed import Flags, Ints, Packed
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.models.merge_list import NO_MERGES
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import quoted_form, quoted_rule
from bpe_explorer.core.tokens.forms import WORD_END, Rule, token_for
from bpe_explorer.core.tokens.vocabulary import TokenKind, Vocabulary, check_vocabulary_size

_RULES_BETWEEN_PAUSES = 2000


class RuleError(UserError):
    """One of several rules cannot be a merge."""

    def __init__(self, message: str, number: int) -> None:
        super().__init__(message)
        self.number = number  # of the rule, among those given, from 0


def model_with_merges(tokenizer: Tokenizer) -> Bpe:
    """Return the tokenizer's model if its merges can be edited, and otherwise tell the user why not."""
    model = tokenizer.model
    if model.is_editable:
        assert isinstance(model, Bpe)
        return model
    if tokenizer.last_step:
        raise UserError(f"Only BPE's merges can be changed or added to, and these are {model.name}'s.")
    raise UserError(f"A {model.name} tokenizer has no merges to change or add to.")


class MergeEditor:
    """Collects changes to a tokenizer's merges. `finished` then gives the changed tokenizer.

    A token that no merge makes any more is lost, and so are the merges that need it.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._base = tokenizer
        self._model = model_with_merges(tokenizer)
        self.merges = self._model.merges
        self._banned = dict(tokenizer.banned)
        self._needs_merge = (tokenizer.first_steps > 0) & ~tokenizer.in_alphabet  # for each of the old ids
        self._new_ids: dict[bytes, int] = {}  # of the new tokens, by their forms
        self._new_pairs: list[tuple[int, int]] = []  # the two ids that each new token is made of

    def clear(self) -> None:
        """Remove every merge and every ban, which leaves only the alphabet."""
        self._needs_merge = self._base.joinable & ~self._base.in_alphabet
        self._model = replace(self._model, looks_up=False)
        self.merges = NO_MERGES
        self._banned = {}

    def amend(self, bans: Mapping[Rule, int], added: Sequence[Rule]) -> Job[None]:
        """Remove the banned merges, each given with its step, and put the added ones at the end.

        The two go together, as a new merge may make a token that a ban alone would lose.
        """
        self._banned |= bans
        banned_pairs = self._ids_of(bans).reshape(-1, 2)
        self.merges = self.merges.only(~self._rows_of(banned_pairs))
        yield from self.place(added)
        while True:
            lost = self._lost()
            lefts, rights = self.merges.pairs.T
            needs_lost_token = lost[lefts] | lost[rights]
            if not needs_lost_token.any():
                return
            self.merges = self.merges.only(~needs_lost_token)
            yield None

    def place(self, rules: Sequence[Rule], step: int | None = None) -> Job[None]:
        """Make these rules the merges from `step` on, or else the last. One that is in the list is moved."""
        merges_before = len(self.merges) if step is None else step - 1
        first_steps = self.merges.first_steps(self._size)
        results: dict[tuple[int, int], int] = {}  # of the rules so far, by their pairs of ids
        made: set[int] = set()
        for number, (rule, left, right, result) in enumerate(self._with_ids(rules)):
            for form, token in ((rule.left, left), (rule.right, right)):
                if token in made:
                    continue
                if why := self._why_not_a_token(form, token, first_steps, merges_before):
                    raise RuleError(f"{quoted_rule(rule)} uses {quoted_form(form)}, which {why}.", number)
            if not rule.is_within_a_word:
                raise RuleError(f"{quoted_rule(rule)} would join across the edge of a word.", number)
            if (left, right) in results:
                raise RuleError(f"{quoted_rule(rule)} is given twice.", number)
            if result == MISSING:
                result = self._add_token(rule.result, left, right)
            results[left, right] = result
            made.add(result)
            self._banned.pop(rule, None)
            if number % _RULES_BETWEEN_PAUSES == 0:
                yield None
        pairs = np.array(list(results), np.int32).reshape(-1, 2)
        others = self.merges.only(~self._rows_of(pairs))
        place = min(merges_before, len(others))
        self.merges = others.with_inserted(place, pairs, np.array(list(results.values()), np.int32))

    def alter(self, change: Callable[[Tokenizer], Tokenizer]) -> None:
        """Make a change that leaves the merges and every id alone, but may add tokens that need no merge.

        A token that is lost so far keeps its id, in case a later merge makes it again.
        """
        needs_merge = np.pad(self._needs_merge, (0, len(self._new_ids)), constant_values=True)
        self._base = change(self._built(lost=np.zeros(self._size, np.bool_)))
        self._model = model_with_merges(self._base)
        self._needs_merge = np.pad(needs_merge, (0, len(self._base.vocabulary) - len(needs_merge)))
        self._new_ids = {}
        self._new_pairs = []

    def finished(self) -> Tokenizer:
        """Return the tokenizer with all the changes. The id of a lost token is a gap in it."""
        return self._built(self._lost())

    def _built(self, lost: Flags) -> Tokenizer:
        """Return the tokenizer with the new tokens and merges, and without these lost tokens."""
        old = self._base.vocabulary
        kinds = np.pad(old.kinds, (0, len(self._new_ids)), constant_values=TokenKind.ORDINARY)
        is_lost = lost & (kinds == TokenKind.ORDINARY)
        kinds[is_lost] = TokenKind.GAP
        new_tokens = Packed.of([token_for(form).data for form in self._new_ids])
        new_ends_word = np.array([form.endswith(WORD_END) for form in self._new_ids], np.bool_)
        continues_word = old.continues_word.tolist()
        for left, _ in self._new_pairs:
            continues_word.append(continues_word[left])
        vocabulary = Vocabulary(
            Packed.joined([old.tokens, new_tokens]),
            kinds,
            ends_word=np.append(old.ends_word, new_ends_word),
            continues_word=np.array(continues_word, np.bool_),
            names=None if old.names is None else self._with_new_spellings(old.names),
        )
        keys = self._with_new_spellings(self._model.lexicon.keys)
        model = replace(self._model, merges=self.merges, lexicon=Lexicon(keys.only(~is_lost[: len(keys)])))
        return replace(self._base, model=model, vocabulary=vocabulary, banned=dict(self._banned))

    @property
    def _size(self) -> int:
        """The number of ids, with those of the new tokens."""
        return len(self._base.vocabulary) + len(self._new_ids)

    def _with_ids(self, rules: Sequence[Rule]) -> Iterator[tuple[Rule, int, int, int]]:
        """Yield each rule with the ids that its left token, its right token and its result have by then."""
        for first in range(0, len(rules), _RULES_BETWEEN_PAUSES):
            batch = rules[first : first + _RULES_BETWEEN_PAUSES]
            found = self._ids_of((rule.left, rule.right, rule.result) for rule in batch).reshape(-1, 3)
            for rule, (left, right, result) in zip(batch, found.tolist(), strict=True):
                # An earlier rule of this same batch may have made any of the three.
                left = self._new_ids.get(rule.left, left)
                right = self._new_ids.get(rule.right, right)
                result = self._new_ids.get(rule.result, result)
                yield rule, left, right, result

    def _ids_of(self, rows: Iterable[Iterable[bytes]]) -> Ints:
        """Return the id of each form in these rows, old or new, or MISSING for one that is no token."""
        listed = list(chain.from_iterable(rows))
        old_ids = self._base.forms.find(*Packed.of(listed).spans).tolist()
        ids = [self._new_ids.get(form, old_id) for form, old_id in zip(listed, old_ids, strict=True)]
        return np.array(ids, np.int64)

    def _rows_of(self, pairs: Ints) -> Flags:
        """Return, for each merge of the list, whether its pair is one of these."""
        real_pairs = pairs[(pairs != MISSING).all(axis=1)]
        return np.isin(_as_one_number(self.merges.pairs), _as_one_number(real_pairs))

    def _lost(self) -> Flags:
        """Return, for each id, whether it needs a merge to make it and the list has none that does."""
        lost = np.pad(self._needs_merge, (0, len(self._new_ids)), constant_values=True)
        lost[self.merges.results] = False
        return lost

    def _why_not_a_token(self, form: bytes, token: int, first_steps: Ints, by_step: int) -> str | None:
        """Return why a form is not a token by this step, or None if it is. The words follow "which"."""
        if 0 <= token < len(self._base.vocabulary) and self._base.in_alphabet[token]:
            return None
        step = 0 if token == MISSING else int(first_steps[token])
        if step > by_step:
            return f"is made only at step {step:,}. So it can be step {step + 1:,} at the earliest"
        if step > 0:
            return None
        data = token_for(form).data
        symbols = len(data) if self._model.by_bytes else len(data.decode(errors="replace"))
        return "is not in the alphabet" if symbols <= 1 else "no earlier merge makes"

    def _add_token(self, form: bytes, left: int, right: int) -> int:
        """Give a new token the next free id, and return that."""
        token = self._size
        check_vocabulary_size(token + 1)
        self._new_ids[form] = token
        self._new_pairs.append((left, right))
        return token

    def _with_new_spellings(self, spellings: Packed) -> Packed:
        """Add the new tokens, spelled as Hugging Face does: both parts, without the right one's `##`."""
        if not self._new_pairs:
            return spellings
        first_new_id = len(self._base.vocabulary)
        prefix_length = len(self._base.details.affixes.inner_prefix.encode())
        new: list[bytes] = []

        def spelling_of(token: int) -> bytes:
            return spellings[token] if token < first_new_id else new[token - first_new_id]

        for left, right in self._new_pairs:
            new.append(spelling_of(left) + spelling_of(right)[prefix_length:])
        unlisted = [b""] * (first_new_id - len(spellings))  # added tokens may have ids past the model's
        return Packed.joined([spellings, Packed.of(unlisted + new)])


def _as_one_number(pairs: Ints) -> Ints:
    """Return a number for each pair of ids, so that pairs can be compared in bulk."""
    lefts, rights = pairs.astype(np.int64).T
    numbers: Ints = (lefts << 32) + rights
    return numbers
