"""This file works out all that a worksheet and its answer key show. A round is one step of training."""

from dataclasses import dataclass
from typing import NamedTuple

from bpe_explorer.analysis.corpus_replay import CorpusReplay, replay_corpus
from bpe_explorer.analysis.sentence import Sentence
from bpe_explorer.analysis.step import wording
from bpe_explorer.analysis.step.pair_words import words_with_pair
from bpe_explorer.analysis.step.report import StepReport, report_on_step
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted, label
from bpe_explorer.core.trace import PIECE_EDGE, Trace
from bpe_explorer.core.training.result import Training
from bpe_explorer.project.project import Project

MAX_WORDS = 30  # distinct ones
MAX_WORD_BYTES = 200  # of all the distinct words together
MAX_ROUNDS = 20
MAX_TEST_BYTES = 100

_HOW_TO_SHRINK = "Choose File → Type a Corpus, and type a few words."


class Word(NamedTuple):
    """A piece of the corpus, in its tokens at some step."""

    labels: tuple[str, ...]
    frequency: int


class SplitText(NamedTuple):
    """A text's tokens after some merges."""

    step: int
    words: list[list[str]]  # the labels of the tokens, in a list for each piece


class PairCount(NamedTuple):
    left: str
    right: str
    total: int
    terms: str  # how the total comes about, as in "10 × 2 + 6 + 2"; "" if there is nothing to add up


@dataclass(frozen=True)
class WorksheetRound:
    number: int
    words: list[Word]  # before the merge
    pairs: list[PairCount]  # all of them, with the winner first
    token: str  # what the winner becomes
    token_id: int
    reasons: list[Sentence]  # why it won, with any tie and its rule

    @property
    def is_tie(self) -> bool:
        return len(self.pairs) > 1 and self.pairs[1].total == self.pairs[0].total


@dataclass(frozen=True, eq=False)
class Worksheet:
    name: str
    training: Training
    rounds: list[WorksheetRound]
    last_words: list[Word]  # after the last round
    symbol_ids: list[tuple[str, int]]  # the symbols that the corpus has, in the order of their ids
    # The text to split at the end: before any merge, and then after each round that changes it. It may be [].
    test_splits: list[SplitText]
    unknown_characters: list[bytes]  # those of that text that become the unknown token, each once


def training_for_worksheet(project: Project) -> Training:
    """Return the project's training, or refuse it if a person could not repeat it by hand."""
    training = project.training
    if project.is_changed:
        raise UserError(
            "A worksheet is about the original tokenizer, and this fork has changes. "
            "Choose Original at the top of the What if tab, and export again."
        )
    if not training:
        raise UserError(f"A worksheet needs a tokenizer that was trained here. {_HOW_TO_SHRINK}")
    if not training.settings.model.merges_most_frequent_pair:
        raise UserError("A worksheet is about plain BPE. Choose BPE as the model, and train again.")
    if training.settings.super_from is not None:
        raise UserError("A worksheet is about plain BPE. Turn SuperBPE off, and train again.")
    if training.settings.limits:
        raise UserError(
            "A worksheet is about plain BPE, which has no longest token and no rule of whole characters. "
            "Turn them off under Advanced, and train again."
        )
    if training.parity:
        raise UserError("A worksheet is about plain BPE. Train again without the parallel texts.")
    pieces = training.pieces.pieces
    if len(pieces) > MAX_WORDS or len(pieces.data) > MAX_WORD_BYTES:
        raise UserError(
            f"A worksheet takes up to {MAX_WORDS} different words, of {MAX_WORD_BYTES} bytes together. "
            f"This corpus has {len(pieces):,}, of {counted(len(pieces.data), 'byte')}. {_HOW_TO_SHRINK}"
        )
    if training.tokenizer.last_step == 0:
        raise UserError(
            "Training made no merges, so there is nothing to ask. Repeat a word, and train again."
        )
    return training


def most_rounds(training: Training) -> int:
    return min(MAX_ROUNDS, training.tokenizer.last_step)


def make_worksheet(project: Project, round_count: int, test_text: str = "") -> Job[Worksheet]:
    """Work out the first rounds of training, and how their merges split `test_text`."""
    training = training_for_worksheet(project)
    if not 1 <= round_count <= most_rounds(training):
        raise UserError(f"This worksheet can have from 1 to {most_rounds(training)} rounds.")
    test = utf8.to_bytes(test_text)
    if len(test) > MAX_TEST_BYTES:
        raise UserError(f"The text to split may have up to {MAX_TEST_BYTES} bytes. Shorten it.")

    tokenizer = training.tokenizer
    corpus = yield from replay_corpus(training)
    rounds = []
    for number in range(1, round_count + 1):
        report = yield from report_on_step(corpus, number, most=None)
        worked_round = yield from _round_of(report)
        rounds.append(worked_round)

    trace = yield from tokenizer.trace(test)
    symbols = sorted(set(corpus.replay.symbols.tolist()))
    return Worksheet(
        project.name,
        training,
        rounds,
        last_words=_words_at(corpus, round_count),
        symbol_ids=list(zip(_labels(tokenizer, symbols), symbols, strict=True)),
        test_splits=_splits_of(tokenizer, trace, round_count) if len(trace.symbols) else [],
        unknown_characters=_unknown_characters(tokenizer, trace),
    )


def _round_of(report: StepReport) -> Job[WorksheetRound]:
    tokenizer = report.tokenizer
    pairs = []
    for pair in report.candidates:
        holders = yield from words_with_pair(report.corpus, pair.left, pair.right, report.step - 1)
        terms = " + ".join(wording.term_of(word) for word in holders.first(len(holders)))
        left, right = _labels(tokenizer, [pair.left, pair.right])
        pairs.append(PairCount(left, right, pair.count, terms="" if terms == f"{pair.count:,}" else terms))

    made = tokenizer.id_made_at(report.step)
    reasons = wording.why_picked(report)
    if overlaps := wording.note_on_overlaps(report):
        reasons.append(overlaps)
    words = _words_at(report.corpus, report.step - 1)
    (token,) = _labels(tokenizer, [made])
    return WorksheetRound(report.step, words, pairs, token, made, reasons)


def _words_at(corpus: CorpusReplay, step: int) -> list[Word]:
    """Return the words in the order in which the corpus first has them, on which a tie may depend."""
    words = []
    for piece, frequency in enumerate(corpus.weights.tolist()):
        first, stop = corpus.bounds[piece : piece + 2].tolist()
        _, ids = corpus.replay.tokens_at(step, first, stop)
        words.append(Word(_labels(corpus.tokenizer, ids.tolist()), frequency))
    return words


def _splits_of(tokenizer: Tokenizer, trace: Trace, last_step: int) -> list[SplitText]:
    splits: list[SplitText] = []
    for step in range(last_step + 1):
        firsts, ids = trace.tokens_at(step)
        words: list[list[str]] = []
        for first, token in zip(firsts.tolist(), _labels(tokenizer, ids.tolist()), strict=True):
            if trace.closes[first] == PIECE_EDGE:
                words.append([])
            words[-1].append(token)
        if not splits or words != splits[-1].words:
            splits.append(SplitText(step, words))
    return splits


def _unknown_characters(tokenizer: Tokenizer, trace: Trace) -> list[bytes]:
    characters = []
    for place, is_unknown in enumerate(tokenizer.model.is_unknown(trace.symbols).tolist()):
        if is_unknown and not trace.is_added(place):
            characters += [utf8.to_bytes(each) for each in utf8.to_text(trace.prepared(place, place + 1))]
    return list(dict.fromkeys(characters))


def _labels(tokenizer: Tokenizer, ids: list[int]) -> tuple[str, ...]:
    return tuple(label(tokenizer.token(token), limit=None) for token in ids)
