"""Says in sentences and small tables how a fork differs from its original, for the What if tab.

A fork is an edited copy of a tokenizer. Its tokens and steps are links. Those of the original are not, as a
link always leads into the tokenizer on show.
"""

from collections.abc import Iterator

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.forks.difference import Difference
from bpe_explorer.analysis.sentence import Aside, Part, Quote, Sentence, Step
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted, label
from bpe_explorer.ui.widgets.prose import Block, Heading, ProseTable

_MOST_TOKENS = 6
_MOST_MERGES = 6
_SMALLEST_SHARE = 0.00005  # A smaller one would be shown as 0.00%.


def describe_difference(difference: Difference, *, was_retrained: bool) -> Iterator[Block]:
    """Yield the paragraphs. `was_retrained` is false if the fork is the original's list of merges, edited."""
    yield _overview(difference)
    yield from _words_that_split_otherwise(difference)
    yield from _tokens_made_despite_a_ban(difference.fork)
    if len(difference.dropped) and not was_retrained:
        yield from _dropped_merges(difference)
    if len(difference.waiting):
        yield from _waiting_merges(difference)


def _overview(difference: Difference) -> ProseTable:
    rows = [(Aside("Diverges"), _first_other_merge(difference))]
    if difference.in_corpus:
        rows.append((Aside("Corpus"), _change_in_tokens(*difference.in_corpus)))
    rows.append((Aside("Your text"), _change_in_tokens(*difference.in_text)))

    gained = difference.gained
    quotes = [naming.quote(difference.fork, token) for token in gained[:_MOST_TOKENS].tolist()]
    rows.append((Aside(f"Gained {len(gained):,}"), _first_few(quotes, len(gained), between=" ")))

    lost = difference.lost
    quotes = [Quote(label(difference.original.token(token))) for token in lost[:_MOST_TOKENS].tolist()]
    rows.append((Aside(f"Lost {len(lost):,}"), _first_few(quotes, len(lost), between=" ")))
    return ProseTable(rows)


def _first_other_merge(difference: Difference) -> Sentence:
    original = difference.original
    step = difference.diverges_at
    if step is None:
        return Sentence.of("nowhere: the merges are the same")
    if step > difference.fork.last_step:
        return Sentence.of("it ends before {old}", old=_merge_without_links(original, step))
    new = naming.merge(difference.fork, step)
    if step > original.last_step:
        return Sentence.of("at {step}: it goes on with {new}", step=Step(step), new=new)
    old = naming.rule(original.rule_at(step))
    return Sentence.of("at {step}: {new}, in place of {old}", step=Step(step), new=new, old=old)


def _change_in_tokens(before: int, after: int) -> Sentence:
    tokens_after = counted(after, "token")
    if before == after:
        return Sentence((f"{tokens_after} at the end, as before",))
    change = f"{after - before:+,}"
    share = (after - before) / max(1, before)
    if abs(share) >= _SMALLEST_SHARE:
        change += f", {share:+.2%}"
    change = change.replace("-", "\N{MINUS SIGN}")
    return Sentence((f"{before:,} → {tokens_after} at the end ", Aside(f"({change})")))


def _words_that_split_otherwise(difference: Difference) -> Iterator[Block]:
    where = "the corpus" if difference.in_corpus else "your text"
    count = difference.word_count  # It is None if only the common words were compared.
    if not difference.words:
        kind_of_word = "word" if count == 0 else "common word"
        yield Aside(f"No {kind_of_word} of {where} splits otherwise.")
        return
    subject = counted(count, "word") if count else "Common words"
    verb = "splits" if count == 1 else "split"
    yield Heading(f"{subject} of {where} {verb} otherwise")
    rows = []
    for word in difference.words:
        before = naming.split(difference.original, word.before)
        after = naming.split(difference.fork, word.after)
        rows.append((word.count, Sentence((before, " → ", after))))
    yield ProseTable(rows)


def _tokens_made_despite_a_ban(fork: Tokenizer) -> Iterator[Block]:
    """Yield a sentence for each of the latest bans whose token another merge makes from other parts."""
    for rule in list(fork.banned)[-_MOST_MERGES:]:
        token = fork.forms.id_of(rule.result)
        if token is None:
            continue
        if step := fork.step_that_made(token):
            yield Sentence.of(
                "{token} is still a token: {merge} makes it.",
                token=naming.quote(fork, token),
                merge=naming.merge_at(fork, step),
            )


def _dropped_merges(difference: Difference) -> Iterator[Block]:
    steps = difference.dropped
    yield Heading(f"{counted(len(steps), 'merge')} needed a lost token, and went with it")
    merges = [_merge_without_links(difference.original, step) for step in steps[:_MOST_MERGES].tolist()]
    yield _first_few(merges, len(steps), between=", ")


def _waiting_merges(difference: Difference) -> Iterator[Block]:
    steps = difference.waiting
    yield Heading(f"{counted(len(steps), 'merge')} must now wait for a later one")
    merges = [naming.merge_at(difference.fork, step) for step in steps[:_MOST_MERGES].tolist()]
    yield _first_few(merges, len(steps), between=", ")


def _merge_without_links(original: Tokenizer, step: int) -> Sentence:
    return Sentence.of("{rule} {step}", rule=naming.rule(original.rule_at(step)), step=Aside(f"({step:,})"))


def _first_few(items: list[Quote] | list[Sentence], total: int, *, between: str) -> Sentence:
    """List the items, which are the first of `total`, and say how many more there are."""
    parts: list[Part] = []
    for item in items:
        if parts:
            parts.append(between)
        parts += item.parts if isinstance(item, Sentence) else [item]
    if total == 0:
        parts.append(Aside("none"))
    elif total > len(items):
        parts.append(Aside(f" and {total - len(items):,} more"))
    return Sentence(tuple(parts))
