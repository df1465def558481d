"""This file keeps a corpus's pair counts while merges are made, rightly or with one of the usual slips.

The compiled trainer can only count rightly, so this is a small one in Python. Each token is one character,
`chr(id)`. A word is then a string, a pair is a string of two, and `str.replace` merges from left to right.
"""

from collections import Counter, defaultdict
from enum import Enum, auto
from operator import add

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.settings import Ties
from bpe_explorer.core.tokens.alphabet import Alphabet
from bpe_explorer.core.tokens.forms import WORD_END, Rule, forms_of
from bpe_explorer.core.tokens.vocabulary import END_OF_WORD
from bpe_explorer.core.training.loop_setup import SpelledPieces

_SYMBOLS_PER_PAUSE = 20_000


class Counting(Enum):
    RIGHT = auto()
    UNWEIGHTED = auto()  # Each distinct word counts once.
    WITHOUT_OVERLAPS = auto()  # "aaa" holds a + a once.
    ONLY_ONCE = auto()  # The pairs are counted before the first merge, and never again.
    NEVER_LOWERED = auto()  # New pairs are counted, but those that a merge breaks keep their counts.


class PairLedger:
    """Run `load` first. Then ask for the `leaders`, and `merge` one of them, again and again."""

    def __init__(self, alphabet: Alphabet, counting: Counting) -> None:
        self._alphabet = alphabet
        self._counting = counting
        self._forms = list(forms_of(alphabet.vocabulary))  # by id
        self._token_by_form = {
            form: chr(token) for token, form in enumerate(self._forms) if token >= alphabet.first_mergeable
        }
        self._words: list[str] = []
        self._weights: list[int] = []
        # For each pair, these are the words that hold it or once did, in the order of the corpus.
        self._holders: defaultdict[str, list[int]] = defaultdict(list)
        self._counts: dict[str, int] = {}
        self._pairs_by_count: defaultdict[int, set[str]] = defaultdict(set)
        self._turn_counted: dict[str, int] = {}  # It numbers the pairs in the order of their first counting.

    def load(self, pieces: PieceCounts) -> Job[None]:
        """Spell the corpus's pieces in the alphabet, and count their pairs."""
        for symbols, bounds in SpelledPieces.in_alphabet(pieces.pieces, self._alphabet.speller).parts:
            text = "".join(map(chr, symbols.tolist()))
            self._words += map(text.__getitem__, map(slice, bounds[:-1].tolist(), bounds[1:].tolist()))
            yield None
        is_weighted = self._counting is not Counting.UNWEIGHTED
        self._weights = pieces.counts.tolist() if is_weighted else [1] * len(self._words)

        changes: Counter[str] = Counter()
        work = 0
        for number, word in enumerate(self._words):
            # A word may be a whole corpus, so it is counted in parts that overlap by one symbol.
            for start in range(0, len(word), _SYMBOLS_PER_PAUSE):
                part = word[start : start + _SYMBOLS_PER_PAUSE + 1]
                self._add_pairs(part, number, changes)
                work += len(part)
                if work > _SYMBOLS_PER_PAUSE:
                    work = 0
                    yield None
        self._apply(changes)

    def pair_for(self, rule: Rule) -> str | None:
        """Return the rule as a pair, or None if one of its tokens does not exist."""
        if rule.left not in self._token_by_form or rule.right not in self._token_by_form:
            return None
        return self._token_by_form[rule.left] + self._token_by_form[rule.right]

    def leaders(self) -> set[str]:
        """Return the pairs that share the highest count."""
        return self._pairs_by_count[max(self._pairs_by_count)] if self._pairs_by_count else set()

    def winner(self, ties: Ties) -> str:
        """Return the leader that this tie rule picks."""
        leaders = self.leaders()
        if ties is Ties.LOWEST_ID or len(leaders) == 1:
            return min(leaders)
        if ties is Ties.LEXICOGRAPHIC:
            return max(leaders, key=self._spelling_of)
        if self._counting in (Counting.ONLY_ONCE, Counting.NEVER_LOWERED):
            # A pair with a stale count may no longer stand anywhere.
            return min(leaders, key=self._turn_counted.__getitem__)
        return min(leaders, key=self._first_place_of)

    def merge(self, pair: str) -> Job[None]:
        """Join the pair wherever it stands, and bring the counts up to date in this ledger's way."""
        form = self._forms[ord(pair[0])] + self._forms[ord(pair[1])]
        token = self._token_by_form.setdefault(form, chr(len(self._forms)))
        self._forms.append(form)

        changes: Counter[str] = Counter()
        work = 0
        for number in self._holders.pop(pair, []):
            between = self._words[number].split(pair)
            if len(between) > 1:
                self._words[number] = token.join(between)
                work += self._note_changes(between, pair, token, number, changes)
            if work > _SYMBOLS_PER_PAUSE:
                work = 0
                yield None
        if self._counting is not Counting.ONLY_ONCE:
            self._apply(changes)
        self._set_count(pair, 0)

    def _note_changes(
        self, between: list[str], pair: str, token: str, word: int, changes: Counter[str]
    ) -> int:
        """Add what a merge does to one word's pairs, and return how many symbols that took.

        `between` has the stretches around the places of the pair. Nothing changes inside a stretch, so only
        its two ends are kept. The false pair that those make is both added and taken away.
        """
        ends = [part if len(part) <= 2 else part[0] + part[-1] for part in between]
        before = pair.join(ends)
        after = token.join(ends)
        weight = self._weights[word]
        for old_pair in map(add, before, before[1:]):
            changes[old_pair] -= weight
        for new_pair in map(add, after, after[1:]):
            changes[new_pair] += weight
            if token in new_pair:
                self._add_holder(new_pair, word)
        return len(before)

    def _add_pairs(self, symbols: str, word: int, changes: Counter[str]) -> None:
        weight = self._weights[word]
        for pair in map(add, symbols, symbols[1:]):
            changes[pair] += weight
            self._add_holder(pair, word)

    def _add_holder(self, pair: str, word: int) -> None:
        holders = self._holders[pair]
        if not holders or holders[-1] != word:
            holders.append(word)

    def _apply(self, changes: Counter[str]) -> None:
        for pair, change in changes.items():
            is_reserved = ord(min(pair)) < self._alphabet.first_mergeable
            if change == 0 or is_reserved or (change < 0 and self._counting is Counting.NEVER_LOWERED):
                continue
            if self._counting is Counting.WITHOUT_OVERLAPS and pair[0] == pair[1]:
                # `str.count` does not count overlaps.
                holders = self._holders[pair]
                count = sum(self._words[word].count(pair) * self._weights[word] for word in holders)
            else:
                count = self._counts.get(pair, 0) + change
            self._set_count(pair, count)

    def _set_count(self, pair: str, count: int) -> None:
        if old_count := self._counts.pop(pair, 0):
            self._pairs_by_count[old_count].remove(pair)
            if not self._pairs_by_count[old_count]:
                del self._pairs_by_count[old_count]
        if count > 0:
            self._counts[pair] = count
            self._pairs_by_count[count].add(pair)
            self._turn_counted.setdefault(pair, len(self._turn_counted))

    def _spelling_of(self, pair: str) -> list[bytes]:
        """Return what the lexicographic rule compares, in which the marker is spelled out."""
        return [self._forms[ord(token)].replace(WORD_END, END_OF_WORD.encode()) for token in pair]

    def _first_place_of(self, pair: str) -> tuple[int, int]:
        """Return the first word that holds the pair, and where in that word."""
        word = next(word for word in self._holders[pair] if pair in self._words[word])
        return word, self._words[word].find(pair)
