"""This file asks where a tokenizer splits a word, and says what decides each gap that was answered wrongly.

Gap i is the place before symbol i of the word's trace.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.corpus_replay import Evidence
from bpe_explorer.analysis.ranking import largest_first
from bpe_explorer.analysis.sentence import Sentence
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import times
from bpe_explorer.core.trace import LOOKUP, NEVER, PIECE_EDGE, Trace

_FEWEST_SYMBOLS = 3
_MOST_SYMBOLS = 16
_MOST_WORDS_TRIED = 2000
_MOST_GAPS_EXPLAINED = 3


@dataclass(frozen=True, eq=False)
class SplitQuestion:
    tokenizer: Tokenizer
    trace: Trace
    word_index: int  # in the list of words that it was taken from
    steps: list[int]  # of every merge whose token stands in the word, whether it fires there or not

    @property
    def cuts(self) -> frozenset[int]:
        """The right answer: the gaps that no merge closes."""
        return frozenset(gap for gap in range(1, len(self.trace.symbols)) if self.trace.closes[gap] == NEVER)

    def fires(self, step: int) -> bool:
        """Return whether the merge of this step joins anything in the word."""
        return step in self.trace.fired[1:]


class SplitAnswer(NamedTuple):
    is_right: bool
    sentences: list[Sentence]


def words_to_ask(pieces: PieceCounts | None, text: bytes) -> list[bytes]:
    """Return corpus words of a fair length, the commonest first, and then those of the user's text."""
    words = []
    if pieces:
        lengths = pieces.pieces.lengths
        is_fair = (lengths >= _FEWEST_SYMBOLS) & (lengths <= _MOST_SYMBOLS)
        fair_pieces = largest_first(pieces.counts, is_fair)
        # In a large corpus the commonest words are all one token, so the words are taken from all along it.
        stride = 1 + len(fair_pieces) // _MOST_WORDS_TRIED
        words += list(pieces.pieces.take(fair_pieces[::stride]))
    words += text.split(maxsplit=_MOST_WORDS_TRIED)[:_MOST_WORDS_TRIED]
    fair_words = [
        word for word in words if len(word) <= _MOST_SYMBOLS and word.strip() and utf8.is_valid(word)
    ]
    return list(dict.fromkeys(fair_words))


def ask_for_split(
    tokenizer: Tokenizer, words: Sequence[bytes], first_index: int
) -> Job[SplitQuestion | None]:
    """Ask about the next word, from this index on and round again, that is more than one token.

    If every word is one token, ask about the next of those. Return None if no word is fit to ask about.
    """
    whole_word = None
    for offset in range(len(words)):
        index = (first_index + offset) % len(words)
        trace = yield from tokenizer.trace(words[index])
        if not _is_fair(tokenizer, trace):
            continue
        if (trace.closes == NEVER).any():
            return SplitQuestion(tokenizer, trace, index, _steps_in_word(tokenizer, trace))
        if whole_word is None:
            whole_word = SplitQuestion(tokenizer, trace, index, _steps_in_word(tokenizer, trace))
    return whole_word


def judge_split(question: SplitQuestion, cuts: frozenset[int], evidence: Evidence | None) -> SplitAnswer:
    """Give the word's tokens, and say what happens at the first few gaps that the answer has wrong."""
    tokenizer = question.tokenizer
    _, ids = question.trace.tokens_at(tokenizer.last_step)
    sentences = [Sentence.of("The word becomes {tokens}.", tokens=naming.split(tokenizer, ids.tolist()))]
    wrong_gaps = sorted(cuts ^ question.cuts)
    for gap in wrong_gaps[:_MOST_GAPS_EXPLAINED]:
        if gap in cuts:
            sentences.append(_why_joined(question, gap, evidence))
        else:
            sentences.append(_why_cut(question, gap, evidence))
    return SplitAnswer(not wrong_gaps, sentences)


def _is_fair(tokenizer: Tokenizer, trace: Trace) -> bool:
    """Return whether the merges alone decide this word: it is one piece, of known symbols, not looked up."""
    if not _FEWEST_SYMBOLS <= len(trace.symbols) <= _MOST_SYMBOLS + 1:  # One more may be the end marker.
        return False
    is_one_piece = not (trace.closes[1:] == PIECE_EDGE).any()
    return is_one_piece and bool(tokenizer.joinable[trace.symbols].all()) and LOOKUP not in trace.fired[1:]


def _steps_in_word(tokenizer: Tokenizer, trace: Trace) -> list[int]:
    forms = [tokenizer.form_of(symbol) for symbol in trace.symbols.tolist()]
    gaps = range(len(forms) + 1)
    token_between = {
        (first, stop): tokenizer.forms.id_of(b"".join(forms[first:stop]))
        for first, stop in combinations(gaps, 2)
    }
    steps = set()
    for first, middle, stop in combinations(gaps, 3):
        left = token_between[first, middle]
        right = token_between[middle, stop]
        if left is not None and right is not None and (step := tokenizer.step_that_joins(left, right)):
            steps.add(step)
    return sorted(steps)


def _why_joined(question: SplitQuestion, gap: int, evidence: Evidence | None) -> Sentence:
    step = question.trace.step_fired_at(gap)
    count = ""
    if evidence:
        count = f" The pair occurred {times(int(evidence.corpus.stats.counts[step - 1]))}."
    return Sentence.of(
        "You cut between {pair}, but step {step} joins them.{count}",
        pair=naming.merge(question.tokenizer, step, "and"),
        step=f"{step:,}",
        count=count,
    )


def _why_cut(question: SplitQuestion, gap: int, evidence: Evidence | None) -> Sentence:
    tokenizer = question.tokenizer
    left = question.trace.token_at(gap - 1, tokenizer.last_step)
    right = question.trace.token_at(gap, tokenizer.last_step)
    counts = f" {_how_often(left, right, evidence)}" if evidence else ""
    pair = naming.pair(tokenizer, left, right, "and")
    return Sentence.of("You joined {pair}, but no merge does.{counts}", pair=pair, counts=counts)


def _how_often(left: int, right: int, evidence: Evidence) -> str:
    """Say how often the corpus has a pair that no merge joins."""
    count = evidence.last_pairs.of(left, right)
    if count == 0:
        return "After the last merge, those two tokens never stand side by side in the corpus."
    if evidence.last_pairs_by_language:
        return f"The pair occurs {times(count)}, but no language chose it."
    last_count = int(evidence.corpus.stats.counts[-1])
    return f"The pair occurs {times(count)}, against {last_count:,} for the last pair that was merged."
