"""Bans and forced merges, and how the merge loop is held to them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import STRIDE
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Ints, Packed, bounds_of
from bpe_explorer.core.kernels.buffers import view
from bpe_explorer.core.kernels.merge_loop import MARKS, MergeLoop
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import quoted_form, quoted_rule
from bpe_explorer.core.tokens.forms import Rule

MAX_FORCED_BYTES = 1000


@dataclass(frozen=True)
class Constraints:
    """A forced merge is made at its step and no sooner, unless the other pairs run out before that."""

    banned: Mapping[Rule, int] = field(default_factory=dict)  # each with the step that it had
    forced: Mapping[Rule, int] = field(default_factory=dict)

    def with_ban(self, rule: Rule, step: int) -> "Constraints":
        return Constraints({**self.banned, rule: step}, _without(self.forced, rule))

    def with_forced(self, rule: Rule, step: int) -> "Constraints":
        """One that is forced at the same step gives way by one."""
        if len(rule.result) > MAX_FORCED_BYTES:
            raise UserError(f"A forced or moved merge may make a token of up to {MAX_FORCED_BYTES:,} bytes.")
        others = {each: at for each, at in self.forced.items() if each.result != rule.result}
        forced, last = {}, 0
        for each, at in sorted([(rule, step), *others.items()], key=lambda item: item[1]):
            forced[each] = last = max(at, last + 1)
        return replace(self, banned=_without(self.banned, rule), forced=forced)

    @cached_property
    def held(self) -> frozenset[Rule]:
        """Never merged for their counts. Nor may another pair make a forced merge's token a second time."""
        results = (rule.result for rule in self.forced)
        splits = (Rule(form[:cut], form[cut:]) for form in results for cut in range(1, len(form)))
        return frozenset((*self.banned, *splits))


UNCONSTRAINED = Constraints()


class Steering:
    """A rule's tokens have no ids until they are made, so the loop pauses at each that may be one."""

    def __init__(self, constraints: Constraints, loop: MergeLoop, start: Tokenizer) -> None:
        self._loop = loop
        self._start = start
        self._due = sorted(constraints.forced.items(), key=lambda item: -item[1])
        self._ids: dict[bytes, int] = {}
        self._rules_with: defaultdict[bytes, list[Rule]] = defaultdict(list)
        for rule in constraints.held:
            for form in set(rule):
                self._rules_with[form].append(rule)
        if self._rules_with:
            wanted = Packed.of(list(self._rules_with))
            loop.watch(view(_marks(start.forms.keys), np.int32), view(_marks(wanted), np.int32))
            for form, token in zip(wanted, start.forms.find(*wanted.spans).tolist(), strict=True):
                if token != MISSING:
                    self._know(form, token)

    def run(self, record: NDArray[np.int64], steps: int) -> int:
        """Fill in some of the rows after row `steps`; 0 if no merge can be made."""
        stop = self._due[-1][1] if self._due else len(record)
        made = self._loop.run(record[steps + 1 : stop].data, STRIDE // 2) if steps + 1 < stop else 0
        if not made and self._due:
            rule, made = self._due.pop()[0], 1
            self._loop.force(*self._parts(rule, steps + 1), record[steps + 1].data)
        if made and self._loop.is_at_watched():
            token = len(self._start.vocabulary) + steps + made - self._start.last_step - 1
            self._know(b"".join(self._spell(token, record)), token)
        return made

    def _know(self, form: bytes, token: int) -> None:
        self._ids[form] = token
        for left, right in self._rules_with.get(form, ()):
            if left in self._ids and right in self._ids:
                self._loop.hold(self._ids[left], self._ids[right])

    def _parts(self, rule: Rule, step: int) -> tuple[int, int]:
        for form in rule:
            if form not in self._ids:
                raise UserError(
                    f"{quoted_rule(rule)} is forced at step {step:,}, but then {quoted_form(form)} "
                    "would not be a token yet."
                )
        return self._ids[rule.left], self._ids[rule.right]

    def _spell(self, token: int, record: Ints) -> Iterator[bytes]:
        known, waiting = len(self._start.vocabulary), [token]
        while waiting:
            if (token := waiting.pop()) < known:
                yield self._start.form_of(token)
            else:
                waiting += record[token - known + self._start.last_step + 1, 1::-1].tolist()


def _marks(forms: Packed) -> Ints:
    """A sum over the bytes, so that a new token's mark is the sum of its parts'."""
    weights = np.arange(1, 257) ** 3 * 40503 % MARKS
    return np.diff(bounds_of(weights[forms.data])[forms.bounds]) % MARKS


def _without(steps: Mapping[Rule, int], rule: Rule) -> dict[Rule, int]:
    return {each: step for each, step in steps.items() if each != rule}
