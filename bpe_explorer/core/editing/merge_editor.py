"""Edits a merge list as it stands, with no training. Every token that is left keeps its id."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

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
from bpe_explorer.core.tokens.vocabulary import MAX_VOCABULARY_SIZE, TokenKind, Vocabulary

_BATCH = 2000


class RuleError(UserError):
    def __init__(self, message: str, number: int) -> None:
        super().__init__(message)
        self.number = number  # of the rule, among those given, from 0


class MergeEditor:
    """A token that no merge makes any more is lost, and so are the merges that need it."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._base = tokenizer
        self._model = model_with_merges(tokenizer)
        self.merges = self._model.merges
        self._banned = dict(tokenizer.banned)
        self._needs_merge = (tokenizer.first_steps > 0) & ~tokenizer.in_alphabet
        self._new: dict[bytes, int] = {}
        self._makers: list[tuple[int, int]] = []  # of each new token

    def clear(self) -> None:
        """Back to the alphabet."""
        self._needs_merge = self._base.joinable & ~self._base.in_alphabet
        self._model, self.merges, self._banned = replace(self._model, looks_up=False), NO_MERGES, {}

    def amend(self, bans: Mapping[Rule, int], added: Sequence[Rule]) -> Job[None]:
        """Both at once, as a new merge may make a token that a ban alone would lose."""
        self._banned |= bans
        pairs = self._ids_of([form for rule in bans for form in rule]).reshape(-1, 2)
        self.merges = self.merges.only(~self._rows_of(pairs))
        yield from self.place(added)
        while (orphans := np.logical_or(*self._lost()[self.merges.pairs.T])).any():
            self.merges = self.merges.only(~orphans)
            yield None

    def place(self, rules: Sequence[Rule], step: int | None = None) -> Job[None]:
        """They become the merges from `step` on, or else the last. One that is in the list is moved."""
        place = len(self.merges) if step is None else step - 1
        first_steps = self.merges.first_steps(self._size)
        rows: dict[tuple[int, int], int] = {}
        made: set[int] = set()
        for at in range(0, len(rules), _BATCH):
            batch = rules[at : at + _BATCH]
            found = self._ids_of([form for rule in batch for form in (*rule, rule.result)]).reshape(-1, 3)
            for number, (rule, ids) in enumerate(zip(batch, found.tolist(), strict=True), at):
                left, right, result = map(self._new.get, (*rule, rule.result), ids)
                for form, token in ((rule.left, left), (rule.right, right)):
                    if token not in made and (why := self._why_not_yet(form, token, first_steps, place)):
                        raise RuleError(f"{quoted_rule(rule)} uses {quoted_form(form)}, which {why}.", number)
                if not rule.is_within_a_word:
                    raise RuleError(f"{quoted_rule(rule)} would join across the edge of a word.", number)
                if (left, right) in rows:
                    raise RuleError(f"{quoted_rule(rule)} is given twice.", number)
                rows[left, right] = self._add(rule.result, left, right) if result == MISSING else result
                made.add(rows[left, right])
                self._banned.pop(rule, None)
            yield None
        pairs = np.array(list(rows), np.int32).reshape(-1, 2)
        kept = self.merges.only(~self._rows_of(pairs))
        self.merges = kept.with_inserted(
            min(place, len(kept)), pairs, np.array(list(rows.values()), np.int32)
        )

    def finished(self) -> Tokenizer:
        old, lost = self._base.vocabulary, self._lost()
        shown = list(map(token_for, self._new))
        continues = old.continues_word.tolist()
        for left, _ in self._makers:
            continues.append(continues[left])
        kinds = np.pad(old.kinds, (0, len(shown)), constant_values=TokenKind.ORDINARY)
        lost &= kinds == TokenKind.ORDINARY
        vocabulary = Vocabulary(
            Packed.joined([old.tokens, Packed.of([token.data for token in shown])]),
            kinds * ~lost,
            np.append(old.ends_word, np.array([form.endswith(WORD_END) for form in self._new], np.bool_)),
            np.array(continues, np.bool_),
            None if old.names is None else self._grown(old.names),
        )
        keys = self._grown(self._model.lexicon.keys)
        model = replace(self._model, merges=self.merges, lexicon=Lexicon(keys.only(~lost[: len(keys)])))
        return replace(self._base, model=model, vocabulary=vocabulary, banned=dict(self._banned))

    @property
    def _size(self) -> int:
        return len(self._base.vocabulary) + len(self._new)

    def _ids_of(self, forms: list[bytes]) -> Ints:
        known = self._base.forms.find(*Packed.of(forms).spans).tolist()
        return np.array(list(map(self._new.get, forms, known)), np.int64)

    def _rows_of(self, pairs: Ints) -> Flags:
        weights = np.array([1 << 32, 1])
        return np.isin(self.merges.pairs @ weights, pairs[(pairs != MISSING).all(axis=1)] @ weights)

    def _lost(self) -> Flags:
        lost = np.pad(self._needs_merge, (0, len(self._new)), constant_values=True)
        lost[self.merges.results] = False
        return lost

    def _why_not_yet(self, form: bytes, token: int, first_steps: Ints, place: int) -> str:
        if 0 <= token < len(self._base.vocabulary) and self._base.in_alphabet[token]:
            return ""
        if token != MISSING and (step := int(first_steps[token])):
            later = f"is made only at step {step:,}. So it can be step {step + 1:,} at the earliest"
            return later * (step > place)
        data = token_for(form).data
        is_symbol = len(data if self._model.by_bytes else data.decode(errors="replace")) <= 1
        return "is not in the alphabet" if is_symbol else "no earlier merge makes"

    def _add(self, form: bytes, left: int, right: int) -> int:
        if self._size >= MAX_VOCABULARY_SIZE:
            raise UserError(f"A vocabulary may have up to {MAX_VOCABULARY_SIZE:,} tokens.")
        self._new[form] = self._size
        self._makers.append((left, right))
        return self._new[form]

    def _grown(self, spellings: Packed) -> Packed:
        """With the new tokens, spelled as Hugging Face spells a merge's result."""
        known, prefix = len(self._base.vocabulary), len(self._base.details.affixes[0].encode())
        new: list[bytes] = []
        for pair in self._makers:
            left, right = (spellings[part] if part < known else new[part - known] for part in pair)
            new.append(left + right[prefix:])
        return (
            Packed.joined([spellings, Packed.of([b""] * (known - len(spellings)) + new)])
            if new
            else spellings
        )


def model_with_merges(tokenizer: Tokenizer) -> Bpe:
    if not isinstance(tokenizer.model, Bpe) or not tokenizer.model.is_editable:
        name = tokenizer.model.name
        raise UserError(
            f"Only BPE's merges can be changed or added to, and these are {name}'s."
            if tokenizer.last_step
            else f"A {name} tokenizer has no merges to change or add to."
        )
    return tokenizer.model
