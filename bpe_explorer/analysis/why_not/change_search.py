"""This file searches for bans and added merges after which a word splits as a person expected.

Each trial encodes only the word and its surroundings, with just the merges that could fire there, so
hundreds of trials are quick. `remedies.py` then checks the best changes on the whole tokenizer.
"""

from collections import deque
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bpe_explorer.analysis.why_not.expected_split import Expected
from bpe_explorer.core.base.job import Job, finish
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.models.merge_list import MergeList
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.forms import Rule
from bpe_explorer.core.trace import NEVER, PIECE_EDGE, Replay, Trace

_SURROUNDINGS = 30  # symbols on each side, where a piece is longer than the word
_MOST_TRIALS = 500
_MOST_BANS = 3  # that the search starts a change with; completing the change may add more
_ADDED = 0  # in place of a step, for a merge that the change added


@dataclass(frozen=True)
class Change:
    """Some edits to a list of merges. Its length is their number, so a change with none is false."""

    banned: frozenset[int] = frozenset()  # steps
    added: tuple[Rule, ...] = ()  # they go at the end of the list

    def __len__(self) -> int:
        return len(self.banned) + len(self.added)


class _Trial(NamedTuple):
    """What encoding did after some change."""

    replay: Replay
    fired_steps: list[int]  # for each join in turn, the step that its merge has in the tokenizer, or _ADDED


class ChangeSearch:
    """The search for one expected split.

    It works on a window of the trace's symbols, and counts symbols and gaps from the start of that window.
    A *form* is a token's bytes together with its markers, such as the one for the end of a word.
    """

    def __init__(self, tokenizer: Tokenizer, trace: Trace, expected: Expected) -> None:
        self._tokenizer = tokenizer
        self._trial_count = 0

        first_piece_start, _ = trace.piece_around(expected.first)
        _, last_piece_stop = trace.piece_around(expected.stop - 1)
        low = max(first_piece_start, expected.first - _SURROUNDINGS)
        high = min(last_piece_stop, expected.stop + _SURROUNDINGS)
        self._symbols = trace.symbols[low:high].astype(np.int32)
        self._symbol_forms = Packed.of([tokenizer.form_of(symbol) for symbol in self._symbols.tolist()])
        piece_edges = np.flatnonzero(trace.closes[low:high] == PIECE_EDGE)
        self._piece_bounds = np.union1d(piece_edges, [0, high - low])
        self._steps = self._steps_that_could_fire()

        # The goal is that these gaps stay open, and that the word's other gaps close.
        self._wanted_open = np.array([edge - low for edge in expected.edges if edge < high])
        self._wanted_closed = np.setdiff1d(np.arange(expected.first, expected.stop) - low, self._wanted_open)
        self._must_ban: frozenset[int] = frozenset()
        if tokenizer.model.looks_up:
            self._allow_for_lookup()

        # Bans alone can only bring out tokens that exist. If one does not, many bans are not worth trying.
        all_exist = all(self._id_of(first - low, stop - low) is not None for first, stop in expected.spans)
        self._most_bans = len(self._must_ban) + (_MOST_BANS if all_exist else 1)

    def changes(self) -> Job[list[Change]]:
        """Return up to three different changes that give the split.

        They are the best that only bans, the best that adds merges, and the most direct one, which bans only
        what joins across a wanted boundary. The search goes through sets of bans, the smallest first.
        """
        direct = self._completed(self._must_ban)
        only_banning: Change | None = None
        adding: Change | None = None
        waiting = deque([self._must_ban])
        seen = set()
        while waiting and self._trial_count < _MOST_TRIALS:
            banned = waiting.popleft()
            if only_banning and len(banned) > len(only_banning):
                break
            change = self._completed(banned)
            if change and change.added:
                adding = _cheaper(adding, change)
            elif change:
                only_banning = _cheaper(only_banning, change)
            for more_banned in self._with_one_more_ban(banned):
                if more_banned not in seen:
                    seen.add(more_banned)
                    waiting.append(more_banned)
            yield None
        found = [change for change in (only_banning, adding, direct) if change]
        return list(dict.fromkeys(found))

    def _steps_that_could_fire(self) -> Ints:
        """Return the steps whose token is spelled by some run of the window's symbols."""
        forms = self._symbol_forms
        firsts, stops = np.triu_indices(len(forms) + 1, k=1)  # every first and stop with first < stop
        ids = self._tokenizer.forms.find(forms.data, forms.bounds[firsts], forms.bounds[stops])
        return np.flatnonzero(np.isin(self._tokenizer.model.merges.results, ids[ids != MISSING])) + 1

    def _allow_for_lookup(self) -> None:
        """Adjust the goal for a tokenizer that takes a piece whole if the piece is a token."""
        for first, stop in pairwise(self._piece_bounds.tolist()):
            token = self._id_of(first, stop)
            if token is None:
                continue
            should_split = ((self._wanted_open > first) & (self._wanted_open < stop)).any()
            if should_split:  # it splits only if that token is lost
                self._must_ban |= frozenset(self._tokenizer.model.merges.steps_making(token))
            else:  # its gaps need no merges
                is_elsewhere = (self._wanted_closed <= first) | (self._wanted_closed >= stop)
                self._wanted_closed = self._wanted_closed[is_elsewhere]

    def _with_one_more_ban(self, banned: frozenset[int]) -> list[frozenset[int]]:
        """Return these bans together with each merge that still fires, the latest merge first."""
        if len(banned) >= self._most_bans:
            return []
        fired_steps = set(self._try(Change(banned)).fired_steps)
        return [banned | {step} for step in sorted(fired_steps, reverse=True)]

    def _completed(self, banned: frozenset[int]) -> Change | None:
        """Add edits to these bans until the split is the expected one. Return None if that fails.

        It bans whatever joins across a wanted boundary, and adds a merge wherever a gap is left over.
        """
        change = Change(banned)
        while True:
            trial = self._try(change)
            first_wrong_turn = int(trial.replay.turns[self._wanted_open].min())
            if first_wrong_turn < NEVER:
                wrong_step = trial.fired_steps[first_wrong_turn - 1]
                if wrong_step == _ADDED:
                    return None
                change = Change(change.banned | {wrong_step}, change.added)
                continue
            left_open = self._wanted_closed[trial.replay.turns[self._wanted_closed] == NEVER].tolist()
            if not left_open:
                return change
            rule = self._rule_to_add(trial.replay, left_open, change)
            if rule is None:
                return None
            change = Change(change.banned, (*change.added, rule))

    def _rule_to_add(self, replay: Replay, gaps: list[int], change: Change) -> Rule | None:
        """Return a new merge that closes one of these gaps. One that needs no new token is preferred."""
        new_rules = []
        for gap in gaps:
            left = self._form(*replay.final_token_around(gap - 1))
            right = self._form(*replay.final_token_around(gap))
            rule = Rule(left, right)
            if rule not in change.added and not self._tokenizer.step_of(rule):
                new_rules.append(rule)
        for rule in new_rules:
            if self._tokenizer.forms.id_of(rule.result) is not None:
                return rule
        return new_rules[0] if new_rules else None

    def _try(self, change: Change) -> _Trial:
        """Encode the window with the merges as this change leaves them."""
        self._trial_count += 1
        steps = [step for step in self._steps.tolist() if step not in change.banned]
        merges = self._tokenizer.model.merges.only(np.array(steps, np.int64) - 1)
        if change.added:
            merges = self._with_added(merges, change.added)
            steps += [_ADDED] * len(change.added)
        replay = finish(merges.replay(self._symbols, self._piece_bounds))
        # The replay numbers the merges of the short list from 1, and its entry 0 belongs to no join.
        return _Trial(replay, [steps[number - 1] for number in replay.fired[1:].tolist()])

    def _with_added(self, merges: MergeList, rules: tuple[Rule, ...]) -> MergeList:
        """Put these merges at the end. A token that the vocabulary lacks gets an id beyond it."""
        forms = []
        for rule in rules:
            forms += [rule.left, rule.right, rule.result]
        known_ids = self._tokenizer.forms.find(*Packed.of(forms).spans)
        spare_ids = len(self._tokenizer.vocabulary) + np.array([forms.index(form) for form in forms])
        lefts, rights, results = np.where(known_ids == MISSING, spare_ids, known_ids).reshape(-1, 3).T
        return merges.with_inserted(len(merges), np.column_stack([lefts, rights]), results)

    def _form(self, first: int, stop: int) -> bytes:
        return self._symbol_forms.part(first, stop).data.tobytes()

    def _id_of(self, first: int, stop: int) -> int | None:
        """Return the id of the token that these symbols spell, or None if there is none."""
        return self._tokenizer.forms.id_of(self._form(first, stop))


def _cheaper(best: Change | None, change: Change) -> Change:
    return change if best is None else min(best, change, key=_cost)


def _cost(change: Change) -> tuple[int, int, int]:
    """Rank a change: fewer edits are better, then fewer bans, and then later bans, on which less is built."""
    return len(change), len(change.banned), -min(change.banned, default=0)
