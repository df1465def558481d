"""A token's story: where it came from, who voted for it, and what became of it."""

from dataclasses import dataclass

import numpy as np

from bpe_explorer.analysis.corpus_replay import Candidate, CorpusReplay
from bpe_explorer.analysis.tokens.family import Tree, descendants_of, family_tree
from bpe_explorer.core.base.job import STRIDE, Job
from bpe_explorer.core.base.packed import Ints, concatenated
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import LOOKUP
from bpe_explorer.core.training.result import Training

MOST_VOTERS = 8
MOST_TREE_BYTES = 200
_MOST_RIVALS = 4


@dataclass(frozen=True)
class Voter:
    piece: int
    votes: int


@dataclass(frozen=True, eq=False)
class Career:
    """A token in a corpus."""

    votes: int  # its pair's count; or its own, if no merge makes it
    voters: tuple[Voter, ...]  # the most votes first
    voter_count: int
    rivals: tuple[Candidate, ...]  # the best other pairs when it was learned
    frequencies: Ints  # at each step
    taken: int  # by later merges, in all
    eaten: tuple[tuple[int, int], ...]  # a step, and how many of it that took; the most first


@dataclass(frozen=True, eq=False)
class Story:
    tokenizer: Tokenizer
    token: int
    makers: list[int]  # the steps that make it
    tree: Tree | None  # None if it is too large to draw
    uses: Ints  # the steps that join it with something
    descendants: int
    corpus: CorpusReplay | None
    career: Career | None

    @property
    def step(self) -> int:
        return self.makers[0] if self.makers else 0


def story_of(tokenizer: Tokenizer, token: int, corpus: CorpusReplay | None) -> Job[Story]:
    is_small = len(tokenizer.form_of(token)) <= MOST_TREE_BYTES
    tree = (yield from family_tree(tokenizer, token)) if is_small else None
    uses = np.flatnonzero((tokenizer.merges == token).any(axis=1)) + 1
    descendants = int((yield from descendants_of(tokenizer, token)).sum())
    is_counted = token not in {added.id for added in tokenizer.pipeline.added}
    career = (yield from _career(corpus, token)) if corpus and is_counted else None
    makers = tokenizer.model.merges.steps_making(token)
    return Story(tokenizer, token, makers, tree, uses, descendants, corpus, career)


def _career(corpus: CorpusReplay, token: int) -> Job[Career]:
    stats, step = corpus.stats, corpus.stats.tokenizer.step_that_made(token)
    firsts, born, ends = yield from _lives(corpus, token)
    pieces: Ints = np.searchsorted(corpus.bounds, firsts, "right") - 1
    weights = stats.pieces.counts[pieces]
    gains, losses = (np.zeros(stats.tokenizer.last_step + 2, np.int64) for _ in range(2))
    np.add.at(gains, born, weights)
    np.add.at(losses, np.minimum(ends, len(losses) - 1), weights)
    supermerges, joins = stats.superjoins
    losses[supermerges] += joins * (stats.tokenizer.merges[supermerges - 1] == token).sum(axis=1)
    gains[step] += joins[supermerges == step].sum()
    eaten = [(at, int(losses[at])) for at in _largest(losses[:-1], MOST_VOTERS)]
    rivals: list[Candidate] = []
    if step and isinstance(stats, Training):
        pair = stats.tokenizer.merges[step - 1].tolist()
        best = yield from corpus.next_pairs(step - 1, _MOST_RIVALS + 1)
        rivals = [each for each in best if [each.left, each.right] != pair and not each.is_held]
        if (
            pair[0] == pair[1] and step not in supermerges
        ):  # overlaps are counted, but not all of them are joined
            pieces = yield from corpus.holders_of(pair[0], pair[1], step - 1)
    votes = np.bincount(pieces, minlength=len(stats.pieces.counts)) * stats.pieces.counts
    return Career(
        int(stats.counts[step - 1] if step in supermerges else votes.sum()),
        tuple(Voter(piece, int(votes[piece])) for piece in _largest(votes, MOST_VOTERS)),
        int(np.count_nonzero(votes)),
        tuple(rivals[:_MOST_RIVALS]),
        np.cumsum(gains - losses)[:-1],
        int(losses[:-1].sum()),
        tuple(eaten),
    )


def _lives(corpus: CorpusReplay, token: int) -> Job[tuple[Ints, Ints, Ints]]:
    """Of each occurrence: its first symbol, the step that makes it, and the step that takes it."""
    replay = corpus.replay
    closes = replay.closes
    firsts = np.flatnonzero(replay.symbols == token)
    stops, born = firsts + 1, np.zeros(len(firsts), np.int32)
    is_wanted, parts = np.append(replay.made == token, False), []
    for at in range(0, len(replay.turns), 4 * STRIDE):
        parts.append(at + np.flatnonzero(is_wanted.take(replay.turns[at : at + 4 * STRIDE], mode="clip")))
        yield None
    gaps = concatenated(parts)
    gaps = gaps[np.unique(replay.turns[gaps], return_index=True)[1]]  # a lookup closes several
    fired = replay.fired[replay.turns[gaps]]
    for step in np.unique(fired).tolist():
        made = gaps[fired == step]
        # All that one merge makes have the same length on each side. A lookup makes one piece, once.
        for same in [made] if step != LOOKUP else np.split(made, len(made)):
            first, stop = (edge - int(same[0]) for edge in replay.joined_at(int(same[0])))
            firsts, stops = np.append(firsts, same + first), np.append(stops, same + stop)
            born = np.append(born, closes[same])
    return firsts, born, np.minimum(closes[firsts], closes.take(stops, mode="wrap"))  # gap 0 never closes


def _largest(values: Ints, most: int) -> list[int]:
    held = np.flatnonzero(values)
    places: list[int] = held[np.argsort(-values[held], kind="stable")[:most]].tolist()
    return places
