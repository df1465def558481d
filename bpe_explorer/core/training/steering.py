"""Runs the compiled merge loop, and holds it to the merges that a fork bans or forces.

The loop knows only ids, while a ban names two forms: the tokens' bytes, with their markers. A form has no id
until the loop makes its token. So the loop is told to pause after each token that may be one of those forms.
It recognises them by a small hash, their mark.
"""

from collections import defaultdict

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import STRIDE
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Ints, Packed, sums_between
from bpe_explorer.core.kernels.buffers import view
from bpe_explorer.core.kernels.merge_loop import MARKS, MergeLoop
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import quoted_form, quoted_rule
from bpe_explorer.core.tokens.forms import Rule
from bpe_explorer.core.training.constraints import Constraints
from bpe_explorer.core.training.parity import ParityLoop
from bpe_explorer.core.training.record import MergeRecord

_MARK_MULTIPLIER = 40503  # any odd number that scatters the bytes' marks will do


class Steering:
    """Drives a loop that continues from the tokenizer `start`, and writes its merges in `record`."""

    def __init__(
        self, constraints: Constraints, loop: MergeLoop | ParityLoop, start: Tokenizer, record: MergeRecord
    ) -> None:
        self._loop = loop
        self._start = start
        self._record = record
        # The loop gives the token of each new step the next free id.
        self._id_minus_step = len(start.vocabulary) - record.last_step - 1
        self._forced_steps = constraints.forced
        to_come = [rule for rule, step in constraints.forced.items() if step > record.last_step]
        self._forced_to_come = sorted(to_come, key=lambda rule: constraints.forced[rule])
        self._may_force_early = constraints.may_force_early
        self._ids: dict[bytes, int] = {}  # of the forms that are tokens by now
        self._held_rules_with: defaultdict[bytes, list[Rule]] = defaultdict(list)
        for rule in constraints.held:
            for form in set(rule):
                self._held_rules_with[form].append(rule)
        if self._held_rules_with:
            self._watch(Packed.of(list(self._held_rules_with)))

    def run(self, up_to_step: int) -> int:
        """Make a few milliseconds' worth of merges, up to this step at most, and return how many.

        It returns 0 when no more can be made.
        """
        record = self._record
        if self._forced_to_come:
            up_to_step = self._forced_steps[self._forced_to_come[0]] - 1
        made = 0
        if record.last_step < up_to_step:
            made = self._loop.run(record.next_rows(up_to_step), STRIDE // 2)
        may_force = self._may_force_early or record.last_step >= up_to_step
        if made == 0 and self._forced_to_come and may_force:
            left, right = self._ids_of(self._forced_to_come.pop(0))
            self._loop.force(left, right, record.next_row())
            made = 1
        record.last_step += made
        if made and self._loop.is_at_watched():
            token = record.last_step + self._id_minus_step
            self._learn_id(self._form_of(token), token)
        return made

    def _watch(self, forms: Packed) -> None:
        """Have the loop pause at tokens that may be these forms, and note those that are tokens already."""
        known = self._start.forms
        self._loop.watch(view(_marks(known.keys), np.int32), view(_marks(forms), np.int32))
        for form, token in zip(forms, known.find(*forms.spans).tolist(), strict=True):
            if token != MISSING:
                self._learn_id(form, token)

    def _learn_id(self, form: bytes, token: int) -> None:
        """Note a form's id, and tell the loop of each held pair that now has both its ids."""
        self._ids[form] = token
        for left, right in self._held_rules_with.get(form, ()):
            if left in self._ids and right in self._ids:
                self._loop.hold(self._ids[left], self._ids[right])

    def _ids_of(self, forced: Rule) -> tuple[int, int]:
        for form in forced:
            if form not in self._ids:
                raise UserError(
                    f"{quoted_rule(forced)} is forced at step {self._record.last_step + 1:,}, but then "
                    f"{quoted_form(form)} would not be a token yet."
                )
        return self._ids[forced.left], self._ids[forced.right]

    def _form_of(self, token: int) -> bytes:
        """Spell a new token, by undoing its merges until only the start's tokens are left."""
        parts = []
        waiting = [token]
        while waiting:
            part = waiting.pop()
            if part < len(self._start.vocabulary):
                parts.append(self._start.form_of(part))
            else:
                left, right = self._record.pair_at(part - self._id_minus_step)
                waiting += [right, left]
        return b"".join(parts)


def _marks(forms: Packed) -> Ints:
    """Return each form's mark. It is a sum over the bytes, so a new token's is the sum of its two parts'."""
    mark_of_byte = np.arange(1, 257) ** 3 * _MARK_MULTIPLIER % MARKS
    return sums_between(mark_of_byte[forms.data], forms.bounds) % MARKS
