"""BPE on tuples of spellings, with nothing clever in it: what forks and explanations are held to."""

from collections import Counter
from itertools import pairwise

from bpe_explorer.core.tokens.forms import WORD_END


def words_of(project):
    """The corpus at step 0, each symbol by its form."""
    tokenizer, counted = project.tokenizer, project.stats.pieces
    spelling = tokenizer.model.speller.spell(*counted.pieces.spans)
    return {
        tuple(map(tokenizer.form_of, spelling.symbols[first:stop].tolist())): int(count)
        for (first, stop), count in zip(pairwise(spelling.bounds), counted.counts, strict=True)
    }


def rules_of(tokenizer):
    return [tuple(tokenizer.rule_at(step)) for step in range(1, tokenizer.last_step + 1)]


def joined(word, rule):
    tokens = []
    for token in word:
        if tokens and (tokens[-1], token) == rule:
            tokens[-1] += token
        else:
            tokens.append(token)
    return tuple(tokens)


def merged(word, rules):
    """The ready rule that is first in the list fires, leftmost, until none is ready."""
    ranks, word = {rule: rank for rank, rule in enumerate(rules)}, list(word)
    while ready := [(ranks[pair], at) for at, pair in enumerate(pairwise(word)) if pair in ranks]:
        at = min(ready)[1]
        word[at : at + 2] = [word[at] + word[at + 1]]
    return tuple(word)


def pair_counts(words):
    counts = Counter()
    for word, count in words.items():
        for pair in pairwise(word):
            counts[pair] += count
    return counts


def learn(words, alphabet, goal, ties, min_count, banned=(), forced=None):
    """Rows of rule, count, tied and total; or None if a forced rule lacks a part. `forced` is by step."""
    tokens, rows, due = list(alphabet), [], sorted((forced or {}).items())
    taken = {left + right for _, (left, right) in due}
    while len(rows) < max([goal, *(forced or ())]):
        counts = pair_counts(words)
        free = {pair: n for pair, n in counts.items() if pair not in banned and b"".join(pair) not in taken}
        best = max(free.values(), default=0)
        leaders = [pair for pair, count in free.items() if count == best]
        if due and (due[0][0] == len(rows) + 1 or best < min_count):
            rule, leaders = due.pop(0)[1], []
            if not set(rule) <= set(tokens):
                return None
        elif best < min_count:
            break
        else:
            by_id = sorted(leaders, key=lambda pair: list(map(tokens.index, pair)))
            spelled = max(by_id, key=lambda pair: [part.replace(WORD_END, b"</w>") for part in pair])
            rule = {"first-seen": leaders[0], "lowest-id": by_id[0], "lexicographic": spelled}[ties]
        words = {joined(word, rule): count for word, count in words.items()}
        tokens.append(b"".join(rule))
        rows.append((rule, counts[rule], len(leaders) > 1, sum(len(word) * n for word, n in words.items())))
    return rows
