"""Says in sentences and small tables how a fork differs from its original, for the What if tab.

A fork is an edited copy of a tokenizer. Its tokens and steps are links. Those of the original are not, as a
link always leads into the tokenizer on show.
"""

from collections.abc import Iterator

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.forks.difference import ForkDifference
from bpe_explorer.analysis.sentence import Aside, Part, Quote, Sentence, StepLink
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted, label
from bpe_explorer.ui.widgets.cells import ChipsCell, NumberCell
from bpe_explorer.ui.widgets.full_list import FullList
from bpe_explorer.ui.widgets.prose import Block, Heading, ProseTable
from bpe_explorer.ui.widgets.table_rows import Column, TableRow
from bpe_explorer.ui.widgets.token_lists import list_of_merges, list_of_tokens

_MOST_TOKENS = 6
_MOST_MERGES = 6
_MOST_WORDS = 10
_SMALLEST_SHARE = 0.00005  # A smaller one would be shown as 0.00%.
_WORD_COLUMNS = (
    Column("Count", "How often the word occurs"),
    Column("Original", "Its tokens in the original", share=0.5),
    Column("This fork", "Its tokens in this fork", share=0.5),
)


def describe_difference(difference: ForkDifference, *, was_retrained: bool) -> Iterator[Block]:
    """Yield the paragraphs. `was_retrained` is false if the fork is the original's list of merges, edited."""
    yield _overview(difference)
    yield from _words_that_split_otherwise(difference)
    yield from _tokens_made_despite_a_ban(difference.fork)
    if len(difference.dropped) and not was_retrained:
        yield from _dropped_merges(difference)
    if len(difference.waiting):
        yield from _waiting_merges(difference)


def _overview(difference: ForkDifference) -> ProseTable:
    rows = [(Aside("First change"), _first_other_merge(difference))]
    if difference.in_corpus:
        rows.append((Aside("Corpus"), _change_in_tokens(*difference.in_corpus)))
    rows.append((Aside("Your text"), _change_in_tokens(*difference.in_text)))

    gained = difference.gained
    quotes = [naming.quote(difference.fork, token) for token in gained[:_MOST_TOKENS].tolist()]
    everything = list_of_tokens("The tokens that only this fork has", difference.fork, gained)
    rows.append((Aside("New tokens"), _first_few(quotes, everything, between=" ")))

    lost = difference.lost
    quotes = [Quote(label(difference.original.token(token))) for token in lost[:_MOST_TOKENS].tolist()]
    everything = list_of_tokens("The tokens that only the original has", difference.original, lost)
    rows.append((Aside("Lost tokens"), _first_few(quotes, everything, between=" ")))
    return ProseTable(rows)


def _first_other_merge(difference: ForkDifference) -> Sentence:
    original = difference.original
    step = difference.diverges_at
    if step is None:
        return Sentence.of("none: the merges are the same")
    if step > difference.fork.last_step:
        return Sentence.of("the fork ends before {old}", old=_merge_without_links(original, step))
    new = naming.merge(difference.fork, step)
    if step > original.last_step:
        return Sentence.of("at {step}: the fork goes on with {new}", step=StepLink(step), new=new)
    old = naming.rule(original.rule_at(step))
    return Sentence.of("at {step}: {new}, in place of {old}", step=StepLink(step), new=new, old=old)


def _change_in_tokens(before: int, after: int) -> Sentence:
    tokens_after = counted(after, "token")
    if before == after:
        return Sentence((f"{tokens_after} at the last step, as before",))
    change = f"{after - before:+,}"
    share = (after - before) / max(1, before)
    if abs(share) >= _SMALLEST_SHARE:
        change += f", {share:+.2%}"
    change = change.replace("-", "\N{MINUS SIGN}")
    return Sentence((f"{before:,} → {tokens_after} at the last step ", Aside(f"({change})")))


def _words_that_split_otherwise(difference: ForkDifference) -> Iterator[Block]:
    where = "the corpus" if difference.words_are_of_corpus else "your text"
    count = difference.word_count  # It is None if only the common words were compared.
    if not difference.words:
        kind_of_word = "word" if count == 0 else "common word"
        yield Aside(f"No {kind_of_word} of {where} splits differently.")
        return
    subject = counted(count, "word") if count else "Common words"
    verb = "splits" if count == 1 else "split"
    yield Heading(f"{subject} of {where} {verb} differently")
    rows = []
    for word in difference.words[:_MOST_WORDS]:
        before = naming.split(difference.original, word.before)
        after = naming.split(difference.fork, word.after)
        rows.append((word.count, Sentence((before, " → ", after))))
    yield ProseTable(rows)
    if len(difference.words) > _MOST_WORDS:
        yield Sentence((_all_words(difference, f"Words of {where} that split differently").link,))


def _all_words(difference: ForkDifference, title: str) -> FullList:
    def cells_of(row: int) -> TableRow:
        word = difference.words[row]
        before = ChipsCell.of(difference.original, word.before)
        return NumberCell(f"{word.count:,}"), before, ChipsCell.of(difference.fork, word.after)

    return FullList(title, _WORD_COLUMNS, len(difference.words), cells_of)


def _tokens_made_despite_a_ban(fork: Tokenizer) -> Iterator[Block]:
    """Yield a sentence for each of the latest bans whose token another merge makes from other parts."""
    steps = []
    for rule in fork.banned:
        token = fork.forms.id_of(rule.result)
        if token is not None and fork.step_that_made(token):
            steps.append(fork.step_that_made(token))
    for step in steps[-_MOST_MERGES:]:
        yield Sentence.of(
            "{token} is still a token: {merge} makes it.",
            token=naming.quote(fork, fork.id_made_at(step)),
            merge=naming.merge_at(fork, step),
        )
    if len(steps) > _MOST_MERGES:
        everything = list_of_merges("The merges that make a token despite a ban", fork, np.array(steps))
        yield Sentence((everything.link,))


def _dropped_merges(difference: ForkDifference) -> Iterator[Block]:
    steps = difference.dropped
    yield Heading(f"This fork also drops {counted(len(steps), 'merge')} that would need a lost token")
    merges = [_merge_without_links(difference.original, step) for step in steps[:_MOST_MERGES].tolist()]
    everything = list_of_merges("The original's merges that need a lost token", difference.original, steps)
    yield _first_few(merges, everything, between=", ")


def _waiting_merges(difference: ForkDifference) -> Iterator[Block]:
    steps = difference.waiting
    yield Heading(f"{counted(len(steps), 'merge')} must now wait for a token that a later step makes")
    merges = [naming.merge_at(difference.fork, step) for step in steps[:_MOST_MERGES].tolist()]
    everything = list_of_merges("The merges that need a token from a later step", difference.fork, steps)
    yield _first_few(merges, everything, between=", ")


def _merge_without_links(original: Tokenizer, step: int) -> Sentence:
    return Sentence.of(
        "{rule} {step}", rule=naming.rule(original.rule_at(step)), step=Aside(f"(step {step:,})")
    )


def _first_few(items: list[Quote] | list[Sentence], everything: FullList, *, between: str) -> Sentence:
    """List the items, which are the first of `everything`, with a link to the rest."""
    parts: list[Part] = []
    for item in items:
        if parts:
            parts.append(between)
        parts += item.parts if isinstance(item, Sentence) else [item]
    if not items:
        parts.append(Aside("none"))
    elif everything.row_count > len(items):
        parts += [" ", everything.link]
    return Sentence(tuple(parts))
