"""This file keeps a corpus's pair counts while merges are made, rightly or with one of the usual slips.

The compiled trainer can only count rightly, so this is a small one in Python. It works on a `SpelledCorpus`,
in which each token is one character. So `str.split` finds a pair's places from left to right.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from bpe_explorer.analysis.checking.spelled_corpus import SYMBOLS_PER_PAUSE, SpelledCorpus, pairs_in
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.settings import Ties
from bpe_explorer.core.tokens.forms import WORD_END, Rule, forms_of
from bpe_explorer.core.tokens.vocabulary import END_OF_WORD


@dataclass(frozen=True)
class Counting:
    """How a trainer counts and replaces. A right one does all of these."""

    weighs_words: bool = True  # A word counts as often as it occurs.
    counts_overlaps: bool = True  # "aaa" holds a + a twice.
    counts_new_pairs: bool = True  # These are the pairs that a merge makes, with its new token.
    lowers_counts: bool = True  # These are the counts of the pairs that a merge breaks.
    drops_vanished_pairs: bool = True  # A pair that stands nowhere any more cannot win, whatever its count.
    counts_repeats: bool = True  # "singing" holds i + n twice.
    replaces_repeats: bool = True  # A merge joins its pair at every place in a word, not just the first.


RIGHT_COUNTING = Counting()


class PairLedger:
    """The pair counts of a corpus, as one trainer keeps them. Each step merges one of its `leaders`."""

    def __init__(self, corpus: SpelledCorpus, counting: Counting) -> None:
        self._alphabet = corpus.alphabet
        self._limits = corpus.limits
        self._has_limits = bool(corpus.limits)
        self._counting = counting
        self._forms = list(forms_of(corpus.alphabet.vocabulary))  # by id
        # The lexicographic rule compares these, in which the marker is spelled out.
        self._spellings = [form.replace(WORD_END, END_OF_WORD.encode()) for form in self._forms]
        self._token_by_form = {
            form: chr(token)
            for token, form in enumerate(self._forms)
            if token >= self._alphabet.first_mergeable
        }
        self._words = list(corpus.words)
        self._weights = corpus.weights if counting.weighs_words else [1] * len(corpus.words)
        # For each pair, these are the words that hold it or once did, in the order of the corpus.
        # Only the lists of new pairs grow, so those of the corpus can be shared.
        self._holders = defaultdict(list, corpus.holders)
        self._true_counts: Counter[str] = Counter()
        self._counts: dict[str, int] = {}  # These are what the trainer believes.
        self._pairs_by_count: defaultdict[int, set[str]] = defaultdict(set)
        self._turn_counted: dict[str, int] = {}  # It numbers the pairs in the order of their first counting.
        first_counts = corpus.counts if counting.weighs_words else corpus.unweighted_counts
        for pair, count in first_counts.items():
            if not counting.counts_repeats:
                count = sum(self._weights[word] for word in corpus.holders[pair])
            self._change_count(pair, count)

    def pair_for(self, rule: Rule) -> str | None:
        """Return the rule as a pair, or None if one of its tokens does not exist."""
        if rule.left not in self._token_by_form or rule.right not in self._token_by_form:
            return None
        return self._token_by_form[rule.left] + self._token_by_form[rule.right]

    def leaders(self) -> set[str]:
        """Return the pairs that share the highest count."""
        if not self._pairs_by_count:
            return set()
        return self._pairs_by_count[max(self._pairs_by_count)]

    def winner(self, ties: Ties) -> str:
        """Return the leader that this tie rule picks."""
        leaders = self.leaders()
        if ties is Ties.LOWEST_ID or len(leaders) == 1:
            return min(leaders)
        if ties is Ties.LEXICOGRAPHIC:
            return max(leaders, key=self._spelling_of)
        if not self._counting.lowers_counts:
            # A pair with a stale count may no longer stand anywhere.
            return min(leaders, key=lambda pair: self._turn_counted[pair])
        return min(leaders, key=self._first_place_of)

    def merge(self, pair: str) -> Job[None]:
        """Join the pair, and bring the counts up to date, both in this ledger's way."""
        form = self._form_of(pair)
        token = self._token_by_form.setdefault(form, chr(len(self._forms)))
        self._forms.append(form)
        self._spellings.append(b"".join(self._spelling_of(pair)))

        changes: defaultdict[str, int] = defaultdict(int)
        work = 0
        most_places = -1 if self._counting.replaces_repeats else 1  # For `str.split`, -1 is no limit.
        for number in self._holders[pair]:
            between = self._words[number].split(pair, most_places)
            if len(between) > 1:
                self._words[number] = token.join(between)
                work += self._note_changes(between, pair, token, number, changes)
            if work > SYMBOLS_PER_PAUSE:
                work = 0
                yield None
        for changed_pair, change in changes.items():
            if change < 0 or (change > 0 and self._counting.counts_new_pairs):
                self._change_count(changed_pair, change)
        if self._counting.replaces_repeats:
            del self._holders[pair]
            self._set_count(pair, 0)

    def _note_changes(
        self, between: list[str], pair: str, token: str, word: int, changes: dict[str, int]
    ) -> int:
        """Add what a merge does to one word's pairs, and return how many symbols that took.

        `between` has the stretches around the places of the pair. Nothing changes inside a stretch, so only
        its two ends are kept. The false pair that those make is both added and taken away.
        A trainer that does not count repeats needs the whole word, as the pair may stand elsewhere in it.
        """
        if self._counting.counts_repeats:
            between = [part if len(part) <= 2 else part[0] + part[-1] for part in between]
        before = pair.join(between)
        after = token.join(between)
        weight = self._weights[word]
        for old_pair in self._pairs_in(before):
            changes[old_pair] -= weight
        for new_pair in self._pairs_in(after):
            changes[new_pair] += weight
            if token in new_pair:
                self._add_holder(new_pair, word)
        return len(before)

    def _pairs_in(self, word: str) -> Iterable[str]:
        pairs = pairs_in(word)
        return pairs if self._counting.counts_repeats else dict.fromkeys(pairs)

    def _add_holder(self, pair: str, word: int) -> None:
        holders = self._holders[pair]
        if not holders or holders[-1] < word:
            holders.append(word)
            return
        # A token that is made a second time may turn up in an earlier word.
        place = bisect_left(holders, word)
        if holders[place] != word:
            holders.insert(place, word)

    def _change_count(self, pair: str, change: int) -> None:
        """Take note of a change in a pair's true count, as far as this way of counting does."""
        is_reserved = ord(min(pair)) < self._alphabet.first_mergeable
        if is_reserved or (change < 0 and pair not in self._counts):
            return
        if self._has_limits and self._limits.broken_by(self._form_of(pair).removesuffix(WORD_END)):
            return
        self._true_counts[pair] += change
        if self._true_counts[pair] == 0 and self._counting.drops_vanished_pairs:
            self._set_count(pair, 0)
        elif pair[0] == pair[1] and not self._counting.counts_overlaps:
            self._set_count(pair, self._count_without_overlaps(pair))
        elif change > 0 or self._counting.lowers_counts:
            self._set_count(pair, self._true_counts[pair])

    def _count_without_overlaps(self, pair: str) -> int:
        """Count as `str.count` does, for which "aaa" holds a + a only once."""
        return sum(self._words[word].count(pair) * self._weights[word] for word in self._holders[pair])

    def _set_count(self, pair: str, count: int) -> None:
        if old_count := self._counts.pop(pair, 0):
            self._pairs_by_count[old_count].remove(pair)
            if not self._pairs_by_count[old_count]:
                del self._pairs_by_count[old_count]
        if count > 0:
            self._counts[pair] = count
            self._pairs_by_count[count].add(pair)
            self._turn_counted.setdefault(pair, len(self._turn_counted))

    def _form_of(self, pair: str) -> bytes:
        left, right = map(ord, pair)
        return self._forms[left] + self._forms[right]

    def _spelling_of(self, pair: str) -> tuple[bytes, bytes]:
        left, right = map(ord, pair)
        return self._spellings[left], self._spellings[right]

    def _first_place_of(self, pair: str) -> tuple[int, int]:
        """Return the first word that holds the pair, and where in that word."""
        word = next(word for word in self._holders[pair] if pair in self._words[word])
        return word, self._words[word].find(pair)
