"""This file gathers the facts of one token for the window's Token tab.

They are which merges make it and use it and, with a corpus, which words caused it and what became of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bpe_explorer.analysis.corpus_replay import CorpusReplay
from bpe_explorer.analysis.lazy_list import LazyList
from bpe_explorer.analysis.next_pairs import Candidate, next_pairs
from bpe_explorer.analysis.ranking import largest_first
from bpe_explorer.analysis.tokens.family import Tree, descendants_of, family_tree
from bpe_explorer.core.base.job import STRIDE, Job
from bpe_explorer.core.base.packed import Ints, concatenated, owners_of
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import LOOKUP, Replay
from bpe_explorer.core.training.corpus_stats import CorpusStats
from bpe_explorer.core.training.result import Training

MOST_TREE_BYTES = 200
_MOST_RIVALS = 4


@dataclass(frozen=True)
class Voter:
    """A piece of the corpus that holds the token. Each time that the corpus has it there is one *vote*."""

    piece: int
    votes: int


class Taker(NamedTuple):
    """A later merge that joins the token to something, and how many of its occurrences that took."""

    step: int
    occurrences: int


@dataclass(frozen=True, eq=False)
class Career:
    """How a token fares in a corpus."""

    votes: int  # its pair's count; or its own, if no merge makes it
    voters: Sequence[Voter]  # those with the most votes first
    rivals: tuple[Candidate, ...]  # the best other pairs when it was learned, in any language that chose it
    frequencies: Ints  # how often the corpus has it at each step
    taken: int  # how many of its occurrences later merges took, in all
    takers: tuple[Taker, ...]  # the merges that took any, with the one that took most first


@dataclass(frozen=True, eq=False)
class Story:
    """All the facts of one token."""

    tokenizer: Tokenizer
    token: int
    makers: list[int]  # the steps that make it
    tree: Tree | None  # None if it is too large to draw
    uses: Ints  # the steps that join it with something
    descendants: int  # how many tokens are built on it
    corpus: CorpusReplay | None  # its pieces are those that the career's voters number
    career: Career | None  # None without a corpus, and for an added token, which no piece holds

    @property
    def step(self) -> int:
        """The first step that makes it, or 0 if none does."""
        return self.makers[0] if self.makers else 0


class _Occurrences(NamedTuple):
    """Every place where the distinct pieces have a token at some step. Each array has an entry for each."""

    firsts: Ints  # its first symbol
    made_at: Ints  # the step that makes it there
    taken_at: Ints  # the step that joins it to a neighbour; above every step if none does


def story_of(tokenizer: Tokenizer, token: int, corpus: CorpusReplay | None) -> Job[Story]:
    tree = None
    if len(tokenizer.form_of(token)) <= MOST_TREE_BYTES:
        tree = yield from family_tree(tokenizer, token)
    is_descendant = yield from descendants_of(tokenizer, token)
    career = None
    is_added = any(added.id == token for added in tokenizer.pipeline.added)
    if corpus and not is_added:
        career = yield from _career(corpus, token)
        corpus = _voting(corpus, token)
    return Story(
        tokenizer,
        token,
        makers=tokenizer.model.merges.steps_making(token),
        tree=tree,
        uses=np.flatnonzero((tokenizer.merges == token).any(axis=1)) + 1,
        descendants=int(is_descendant.sum()),
        corpus=corpus,
        career=career,
    )


def _voting(corpus: CorpusReplay, token: int) -> CorpusReplay:
    """Return the corpus as it was cut when the token was learned. Only SuperBPE cuts it in two ways."""
    step = corpus.tokenizer.step_that_made(token)
    return corpus.as_counted_for(step) if step else corpus


def _career(corpus: CorpusReplay, token: int) -> Job[Career]:
    stats = corpus.stats
    step = stats.tokenizer.step_that_made(token)
    is_superword = stats.tokenizer.is_superword(token)
    occurrences = yield from _occurrences_of(corpus.replay, token)
    pieces = owners_of(occurrences.firsts, starts=corpus.bounds)
    gains, losses = _gains_and_losses(stats, token, occurrences, weights=stats.pieces.counts[pieces])

    voting = _voting(corpus, token)
    rivals: list[Candidate] = []
    if step and isinstance(stats, Training):
        left, right = stats.tokenizer.merges[step - 1].tolist()
        candidates = yield from next_pairs(corpus, step - 1, _MOST_RIVALS + 1)
        for candidate in candidates:
            if (candidate.left, candidate.right) != (left, right) and not candidate.is_held:
                rivals.append(candidate)
        # Training counted the pair a + a twice in "aaa", although it can be joined there only once.
        may_overlap = left == right and not is_superword
        if may_overlap or voting is not corpus:
            gaps = yield from voting.gaps_in_pair(left, right, step - 1)
            pieces = owners_of(gaps, starts=voting.bounds)

    votes = np.bincount(pieces, minlength=len(voting.weights)) * voting.weights
    voters = largest_first(votes, among=votes > 0)
    taking_steps = largest_first(losses, among=losses > 0).tolist()
    return Career(
        votes=int(stats.counts[step - 1] if is_superword else votes.sum()),
        voters=LazyList(len(voters), lambda row: Voter(int(voters[row]), int(votes[voters[row]]))),
        rivals=tuple(rivals[:_MOST_RIVALS]),
        frequencies=np.cumsum(gains - losses),
        taken=int(losses.sum()),
        takers=tuple(Taker(taking_step, int(losses[taking_step])) for taking_step in taking_steps),
    )


def _gains_and_losses(
    stats: CorpusStats, token: int, occurrences: _Occurrences, weights: Ints
) -> tuple[Ints, Ints]:
    """Return how many of the token each step makes in the corpus, and how many each step takes."""
    tokenizer = stats.tokenizer
    gains = np.zeros(tokenizer.last_step + 1, np.int64)
    losses = np.zeros(tokenizer.last_step + 1, np.int64)
    np.add.at(gains, occurrences.made_at, weights)
    is_taken = occurrences.taken_at <= tokenizer.last_step
    np.add.at(losses, occurrences.taken_at[is_taken], weights[is_taken])

    # The occurrences know only of the merges inside pieces. Those that join whole pieces are added here.
    super_steps, joins = stats.superjoins
    uses_per_join = (tokenizer.merges[super_steps - 1] == token).sum(axis=1)
    losses[super_steps] += joins * uses_per_join
    own_step = tokenizer.step_that_made(token)
    gains[own_step] += joins[super_steps == own_step].sum()
    return gains, losses


def _occurrences_of(replay: Replay, token: int) -> Job[_Occurrences]:
    # It may be a symbol, which is there from step 0.
    symbols = np.flatnonzero(replay.symbols == token)
    firsts: list[Ints] = [symbols]
    stops: list[Ints] = [symbols + 1]
    made_at: list[Ints] = [np.zeros(len(symbols), np.int32)]

    # Or else a join makes it.
    gaps = yield from _gaps_whose_join_makes(replay, token)
    for alike in _grouped_by_shape(replay, gaps):
        example = int(alike[0])
        first, stop = replay.joined_at(example)
        firsts.append(alike - (example - first))
        stops.append(alike + (stop - example))
        made_at.append(replay.closes[alike])

    # It is taken when a gap at either side closes. The very end wraps to gap 0, which never does.
    all_firsts = concatenated(firsts)
    left_closes = replay.closes[all_firsts]
    right_closes = replay.closes.take(concatenated(stops), mode="wrap")
    return _Occurrences(all_firsts, concatenated(made_at), taken_at=np.minimum(left_closes, right_closes))


def _gaps_whose_join_makes(replay: Replay, token: int) -> Job[Ints]:
    """Return one gap for each join that makes this token."""
    # A gap that never closes has a huge turn, which is clipped to the extra False at the end.
    turn_makes_token = np.append(replay.made == token, False)
    gaps_per_pause = 4 * STRIDE  # as there is little to do for each
    parts = []
    for first in range(0, len(replay.turns), gaps_per_pause):
        turns = replay.turns[first : first + gaps_per_pause]
        parts.append(first + np.flatnonzero(turn_makes_token.take(turns, mode="clip")))
        yield None
    gaps = concatenated(parts)
    # A lookup, which takes a piece whole, closes several gaps in one turn.
    _, first_of_each_turn = np.unique(replay.turns[gaps], return_index=True)
    return gaps[first_of_each_turn]


def _grouped_by_shape(replay: Replay, gaps: Ints) -> list[Ints]:
    """Group the gaps whose joins have the same number of symbols on the left, and the same on the right.

    That holds for all the joins of one merge. Each lookup is a group by itself.
    """
    fired_steps = replay.fired[replay.turns[gaps]]
    groups = []
    for step in np.unique(fired_steps).tolist():
        of_step = gaps[fired_steps == step]
        if step == LOOKUP:
            groups += np.split(of_step, len(of_step))
        else:
            groups.append(of_step)
    return groups
