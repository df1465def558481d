"""How a fork differs from its original, in sentences."""

from collections.abc import Iterator

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.forks.difference import Difference
from bpe_explorer.analysis.sentence import Aside, Part, Quote, Sentence, Step
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted, label
from bpe_explorer.ui.widgets.prose import Block, Heading, ProseTable

_MOST_TOKENS = 6
_MOST_MERGES = 6


def told(difference: Difference, was_retrained: bool) -> Iterator[Block]:
    old, new = difference.original, difference.fork
    totals = [("Corpus", difference.in_corpus), ("Your text", difference.in_text)]
    gained = [naming.quote(new, token) for token in difference.gained[:_MOST_TOKENS].tolist()]
    lost = [Quote(label(old.token(token))) for token in difference.lost[:_MOST_TOKENS].tolist()]
    rows: list[tuple[Part, Sentence]] = [
        (Aside("Diverges"), _divergence(difference)),
        *((Aside(name), _change(*counts)) for name, counts in totals if counts),
        (Aside(f"Gained {len(difference.gained):,}"), _some(gained, len(difference.gained), " ")),
        (Aside(f"Lost {len(difference.lost):,}"), _some(lost, len(difference.lost), " ")),
    ]
    yield ProseTable(rows)
    yield from _words(difference)
    for rule in list(new.banned)[-_MOST_MERGES:]:
        if (token := new.forms.id_of(rule.result)) is not None and (step := new.step_that_made(token)):
            template = "{token} is still a token: {merge} makes it."
            yield Sentence.of(template, token=naming.quote(new, token), merge=naming.merge_at(new, step))
    if len(difference.dropped) and not was_retrained:
        yield Heading(f"{counted(len(difference.dropped), 'merge')} needed a lost token, and went with it")
        merges = [_merge_of(old, step) for step in difference.dropped[:_MOST_MERGES].tolist()]
        yield _some(merges, len(difference.dropped), ", ")
    if len(difference.waiting):
        yield Heading(f"{counted(len(difference.waiting), 'merge')} must now wait for a later one")
        merges = [naming.merge_at(new, step) for step in difference.waiting[:_MOST_MERGES].tolist()]
        yield _some(merges, len(difference.waiting), ", ")


def _divergence(difference: Difference) -> Sentence:
    old, new, step = difference.original, difference.fork, difference.diverges_at
    if step is None:
        return Sentence.of("nowhere: the merges are the same")
    if step > new.last_step:
        return Sentence.of("it ends before {old}", old=_merge_of(old, step))
    return Sentence.of(
        "at {step}: {new}, in place of {old}"
        if step <= old.last_step
        else "at {step}: it goes on with {new}",
        step=Step(step),
        new=naming.merge(new, step),
        old=naming.rule(old.rule_at(step)) if step <= old.last_step else "",
    )


def _merge_of(original: Tokenizer, step: int) -> Sentence:
    """With no links, as the original is not on show."""
    return Sentence.of("{rule} {step}", rule=naming.rule(original.rule_at(step)), step=Aside(f"({step:,})"))


def _change(before: int, after: int) -> Sentence:
    if before == after:
        return Sentence((f"{counted(after, 'token')} at the end, as before",))
    share = (after - before) / max(1, before)
    by = f"{after - before:+,}" + f", {share:+.2%}" * (abs(share) >= 0.00005)
    return Sentence(
        (f"{before:,} → {counted(after, 'token')} at the end ", Aside(f"({by.replace('-', '−')})"))
    )


def _some(items: list[Quote] | list[Sentence], count: int, between: str) -> Sentence:
    parts = [part for item in items for part in (between, *Sentence.listing([item]).parts)]
    rest = f" and {count - len(items):,} more" if count > len(items) else "" if count else "none"
    return Sentence((*parts[1:], Aside(rest)))


def _words(difference: Difference) -> Iterator[Block]:
    where = "the corpus" if difference.in_corpus else "your text"
    if not difference.words:
        yield Aside(f"No {'common ' * (difference.word_count != 0)}word of {where} splits otherwise.")
        return
    how_many = counted(difference.word_count, "word") if difference.word_count else "Common words"
    yield Heading(f"{how_many} of {where} split{'s' * (difference.word_count == 1)} otherwise")
    yield ProseTable(
        [
            (
                word.count,
                Sentence(
                    (
                        naming.split(difference.original, word.before),
                        " → ",
                        naming.split(difference.fork, word.after),
                    )
                ),
            )
            for word in difference.words
        ]
    )
