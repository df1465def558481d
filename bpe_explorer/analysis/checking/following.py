"""This file finds how far a trainer that counts in some way would give a list of merges."""

from collections.abc import Sequence
from typing import NamedTuple

from bpe_explorer.analysis.checking.pair_ledger import Counting, PairLedger
from bpe_explorer.analysis.checking.spelled_corpus import SpelledCorpus
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.settings import Ties
from bpe_explorer.core.tokens.forms import Rule


class Following(NamedTuple):
    """For how many steps, from the first, a trainer gives the list."""

    steps: int  # if any of the most frequent pairs may win
    steps_by_rule: dict[Ties, int]  # if that tie rule must pick the winner


def follow(
    rules: Sequence[Rule], corpus: SpelledCorpus, counting: Counting, tie_rules: Sequence[Ties]
) -> Job[Following]:
    """Make the list's merges, for as long as each is among the most frequent pairs at its step."""
    ledger = PairLedger(corpus, counting)
    steps_by_rule = dict.fromkeys(tie_rules, 0)
    steps = 0
    for rule in rules:
        pair = ledger.pair_for(rule)
        if pair is None or pair not in ledger.leaders():
            break
        for ties in tie_rules:
            if steps_by_rule[ties] == steps and ledger.winner(ties) == pair:
                steps_by_rule[ties] += 1
        steps += 1
        yield from ledger.merge(pair)
        yield None
    return Following(steps, steps_by_rule)


def steps_given_by(rules: Sequence[Rule], corpus: SpelledCorpus, counting: Counting, ties: Ties) -> Job[int]:
    """Return what `follow` finds for one tie rule. It is quicker, as it stops when a tie differs."""
    ledger = PairLedger(corpus, counting)
    for steps, rule in enumerate(rules):
        pair = ledger.pair_for(rule)
        if pair is None or pair not in ledger.leaders() or pair != ledger.winner(ties):
            return steps
        yield from ledger.merge(pair)
        yield None
    return len(rules)
