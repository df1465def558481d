"""Looks for the smallest change that gives an expected split. Nothing is offered until it has been tried."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Sentence, Step
from bpe_explorer.analysis.why_not.expected_split import Expected
from bpe_explorer.analysis.why_not.obstacles import Obstacle, Verdict
from bpe_explorer.core.base.job import Job, finish
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.editing.merge_editor import MergeEditor, model_with_merges
from bpe_explorer.core.encoding.sections import run_whole
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.core.tokens.forms import Rule
from bpe_explorer.core.trace import NEVER, PIECE_EDGE, Replay, Trace

MOST_SYMBOLS = 300
_CONTEXT = 30  # symbols on each side, where a piece is longer than the word
_MOST_TRIALS = 500
_MOST_BANS = 3  # in the search; a greedy answer may have more


@dataclass(frozen=True)
class Change:
    banned: frozenset[int] = frozenset()  # steps
    added: tuple[Rule, ...] = ()

    def __len__(self) -> int:
        return len(self.banned) + len(self.added)


@dataclass(frozen=True)
class Remedy:
    """Another step; or else a change, after which the last step has the split."""

    sentence: Sentence
    step: int | None = None
    change: Change = Change()
    tokens_lost: int = 0


def remedies_for(tokenizer: Tokenizer, trace: Trace, expected: Expected, step: int) -> Job[list[Remedy]]:
    """The smallest first. There is none for a split that is there already."""
    steps = _steps_with(trace, expected, tokenizer.last_step)
    if step in steps:
        return []
    remedies = []
    if steps:
        nearest = min(max(step, steps[0]), steps[-1])
        remedies.append(Remedy(Sentence.of("Go to {step}.", step=Step(nearest)), nearest))
    if tokenizer.last_step in steps or not _may_be_joined(tokenizer, trace, expected):
        return remedies
    tried = []
    for change in (yield from _Search(tokenizer, trace, expected).changes()):
        draft = MergeEditor(tokenizer)
        yield from draft.amend({tokenizer.rule_at(each): each for each in change.banned}, change.added)
        if (yield from _gives(changed := draft.finished(), trace, expected)):
            kinds = tokenizer.vocabulary.kinds
            lost = int(np.count_nonzero(kinds > changed.vocabulary.kinds[: len(kinds)]))
            tried.append(Remedy(_described(tokenizer, change, lost), None, change, lost))
    for each in sorted(tried, key=_size):
        if all(each.tokens_lost < other.tokens_lost for other in remedies if other.change):
            remedies.append(each)
    return remedies


def remedy_heading(verdicts: Sequence[Verdict], remedies: Sequence[Remedy]) -> str:
    obstacles = {verdict.obstacle for verdict in verdicts}
    if remedies:
        return "Tried, and gives this split" if len(remedies) == 1 else "Each was tried, and gives this split"
    if obstacles == {Obstacle.NONE}:
        return "This is how it splits."
    if Obstacle.PRE_TOKENIZER in obstacles:
        return "No merge joins across the pre-tokenizer's cuts: only another pattern can give this split."
    if obstacles & {Obstacle.SPECIAL, Obstacle.UNKNOWN_CHARACTER}:
        return "No merge joins a special token, or a character outside the alphabet."
    return "No bans or added merges were found that give this split."


class _Search:
    """Runs the encoder on the word and its surroundings, with just the merges that could fire there."""

    def __init__(self, tokenizer: Tokenizer, trace: Trace, expected: Expected) -> None:
        self._tokenizer, self._trials = tokenizer, 0
        first, stop = expected.edges[0], expected.edges[-1]
        low = max(trace.piece_around(first)[0], first - _CONTEXT)
        high = min(trace.piece_around(stop - 1)[1], stop + _CONTEXT)
        self._symbols = trace.symbols[low:high].astype(np.int32)
        self._bounds = np.union1d(np.flatnonzero(trace.closes[low:high] == PIECE_EDGE), [0, high - low])
        self._forms = Packed.of(list(map(tokenizer.form_of, self._symbols.tolist())))
        self._open = np.array([edge - low for edge in expected.edges if edge < high])
        self._shut = np.setdiff1d(np.arange(first, stop) - low, self._open)
        starts, stops = (self._forms.bounds[side] for side in np.triu_indices(high - low + 1, 1))
        found = tokenizer.forms.find(self._forms.data, starts, stops)
        merges = tokenizer.model.merges
        self._steps = np.flatnonzero(np.isin(merges.results, found[found != MISSING])) + 1
        self._must_ban: set[int] = set()
        forms = (self._form(first - low, stop - low) for first, stop in expected.spans)
        # Bans alone can only bring out tokens that there are.
        self._most_bans = 1 if None in map(tokenizer.forms.id_of, forms) else _MOST_BANS
        if model_with_merges(tokenizer).looks_up:
            self._allow_for_lookup()

    def changes(self) -> Job[list[Change]]:
        """The fewest bans alone, the fewest edits with additions, and the one that bans only what crosses."""
        best: dict[bool, Change] = {}
        direct = self._completed(frozenset(self._must_ban))
        waiting, seen = deque([frozenset(self._must_ban)]), set()
        while waiting and self._trials < _MOST_TRIALS:
            banned = waiting.popleft()
            if False in best and len(banned) > len(best[False]):
                break
            if change := self._completed(banned):
                adds = bool(change.added)
                best[adds] = min(best.get(adds, change), change, key=_cost)
            if len(banned) < len(self._must_ban) + self._most_bans:
                more = [banned | {step} for step in sorted(set(self._run(Change(banned))[1]), reverse=True)]
                waiting += [each for each in more if each not in seen]
                seen.update(more)
            yield None
        return list(dict.fromkeys(filter(None, (best.get(False), best.get(True), direct))))

    def _allow_for_lookup(self) -> None:
        """A piece that is a token needs no merges, and splits only if that token is lost."""
        for first, stop in pairwise(self._bounds.tolist()):
            if (token := self._tokenizer.forms.id_of(self._form(first, stop))) is None:
                continue
            if ((self._open > first) & (self._open < stop)).any():
                self._must_ban.update(self._tokenizer.model.merges.steps_making(token))
            else:
                self._shut = self._shut[(self._shut <= first) | (self._shut >= stop)]

    def _completed(self, banned: frozenset[int]) -> Change | None:
        """Ban whatever joins across a wanted boundary, and add a merge wherever one is left over."""
        change = Change(banned)
        while True:
            replay, fired = self._run(change)
            crossing = int(replay.turns[self._open].min())
            left_open = self._shut[replay.turns[self._shut] == NEVER].tolist()
            if crossing < NEVER and fired[crossing - 1]:
                change = Change(change.banned | {fired[crossing - 1]}, change.added)
            elif crossing < NEVER:
                return None
            elif not left_open:
                return change
            elif rule := self._rule_for(replay, left_open, change):
                change = Change(change.banned, (*change.added, rule))
            else:
                return None

    def _rule_for(self, replay: Replay, gaps: list[int], change: Change) -> Rule | None:
        """One that makes a token of the vocabulary, if there is one, and is not a merge already."""
        tokenizer = self._tokenizer
        rules = (Rule(*(self._form(*replay.final_token_around(at)) for at in (gap - 1, gap))) for gap in gaps)
        fresh = (rule for rule in rules if rule not in change.added and not tokenizer.step_of(rule))
        return min(fresh, key=lambda rule: tokenizer.forms.id_of(rule.result) is None, default=None)

    def _run(self, change: Change) -> tuple[Replay, list[int]]:
        """And the step of each join, in turn; 0 for an added merge."""
        self._trials += 1
        steps = np.array([step for step in self._steps.tolist() if step not in change.banned], np.int64)
        merges = self._tokenizer.model.merges.only(steps - 1)
        if change.added:
            forms = [form for rule in change.added for form in (*rule, rule.result)]
            known, size = self._tokenizer.forms.find(*Packed.of(forms).spans), len(self._tokenizer.vocabulary)
            ids = np.where(known == MISSING, size + np.array(list(map(forms.index, forms))), known).reshape(
                -1, 3
            )
            merges = merges.with_inserted(len(merges), ids[:, :2], ids[:, 2])
        replay = finish(merges.replay(self._symbols, self._bounds))
        return replay, np.pad(steps, (1, len(change.added)))[replay.fired[1:]].tolist()

    def _form(self, first: int, stop: int) -> bytes:
        return self._forms.part(first, stop).data.tobytes()


def _size(remedy: Remedy) -> int:
    """Its edits, and the tokens that go with those that its bans made."""
    return len(remedy.change) + max(0, remedy.tokens_lost - len(remedy.change.banned))


def _cost(change: Change) -> tuple[int, int, int]:
    """Among equals: fewer bans, and later ones, on which less is built."""
    return len(change), len(change.banned), -min(change.banned, default=0)


def _steps_with(trace: Trace, expected: Expected, last: int) -> range:
    first, stop = expected.edges[0], expected.edges[-1]
    edges = [edge for edge in expected.edges if edge < len(trace.symbols)]
    inner = np.setdiff1d(np.arange(first, stop), edges)
    return range(trace.closes[inner].max(initial=0), min(last + 1, trace.closes[edges].min()))


def _may_be_joined(tokenizer: Tokenizer, trace: Trace, expected: Expected) -> bool:
    return expected.edges[-1] - expected.edges[0] <= MOST_SYMBOLS and all(
        trace.piece_around(first)[1] >= stop and tokenizer.joinable[trace.symbols[first:stop]].all()
        for first, stop in expected.spans
        if stop > first + 1
    )


def _gives(changed: Tokenizer, trace: Trace, expected: Expected) -> Job[bool]:
    """With the whole pieces that the word lies in."""
    first, stop = trace.piece_around(expected.edges[0])[0], trace.piece_around(expected.edges[-1] - 1)[1]
    while first < stop:
        end = trace.piece_around(first)[1]
        if end > first + 1:
            replay = (yield from run_whole(changed.model, Packed.of([trace.prepared(first, end)]))).replay
            gaps = (first + replay.tokens_at(changed.last_step)[0]).tolist()
            found = [gap for gap in gaps if expected.edges[0] <= gap <= expected.edges[-1]]
            if found != [edge for edge in expected.edges if first <= edge < end]:
                return False
        first = end
    return True


def _described(tokenizer: Tokenizer, change: Change, lost: int) -> Sentence:
    bans = Sentence.listing([naming.merge_at(tokenizer, step) for step in sorted(change.banned)])
    added = Sentence.listing(list(map(naming.rule, change.added)), ", then ")
    if change.banned and change.added:
        template = "Ban {bans}, and add {added} at the end."
    else:
        template = "Ban {bans}." if change.banned else "Add {added} at the end."
    cost = f" That loses {counted(lost, 'token')}." * bool(lost)
    return Sentence.of(template + cost, bans=bans, added=added)
