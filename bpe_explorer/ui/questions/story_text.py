"""A token's story in sentences."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import regex

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Aside, Part, Quote, Sentence, Step
from bpe_explorer.analysis.tokens.sightings import Sighting
from bpe_explorer.analysis.tokens.story import Career, Story
from bpe_explorer.core.base import utf8
from bpe_explorer.core.tokens.display import counted, label, readable, times, visible
from bpe_explorer.core.training.result import Training
from bpe_explorer.ui.widgets.labels import isolated, token_facts
from bpe_explorer.ui.widgets.prose import Block, Heading, ProseTable

_MOST_USES = 8
_MOST_EATERS = 3
_MOST_TOKENS = 24
_LONGEST = 16
_AROUND = 30  # characters


def origin_of(story: Story) -> Iterator[Block]:
    tokenizer, career = story.tokenizer, story.career
    if not story.step:
        fact = token_facts(tokenizer, story.token)[-1]
        yield Sentence((f"{fact[0].upper()}{fact[1:]}.",))
    else:
        yield Sentence.of(
            "Made at {step}, of {pair}{again}. {how}",
            step=Step(story.step),
            pair=naming.merge(tokenizer, story.step),
            again=f", and by {counted(len(story.makers) - 1, 'later merge')}" * bool(story.makers[1:]),
            how=_election(story, career) if career else "",
        )
    if career and career.voters:
        was_learned = story.step and story.corpus and isinstance(story.corpus.stats, Training)
        how = "Voted for by" if was_learned else "Made in" if story.step else "Found in"
        yield Heading(f"{how} {counted(career.voter_count, 'word')}")
        yield ProseTable([_voter(story, each.piece, each.votes, career.votes) for each in career.voters])


def fate_of(story: Story) -> Iterator[Block]:
    tokenizer, career = story.tokenizer, story.career
    if tokenizer.last_step:
        yield Heading("Built on it")
        made = dict.fromkeys(tokenizer.id_made_at(step) for step in story.uses[: 5 * _MOST_USES].tolist())
        some = [part for token in list(made)[:_MOST_USES] for part in (naming.quote(tokenizer, token), " ")]
        template = "{some}{more}\n{uses} it, and {tokens} from it."
        yield Sentence.of(
            template if made else "Nothing: no merge uses it.",
            some=Sentence(tuple(some)),
            more="… " * (len(made) > _MOST_USES),
            uses=counted(len(story.uses), "merge") + (" uses" if len(story.uses) == 1 else " use"),
            tokens=counted(story.descendants, "token")
            + (" descends" if story.descendants == 1 else " descend"),
        )
    if career and career.eaten:
        left, gone = int(career.frequencies[-1]), career.taken
        eaters = [
            Sentence.of("{count} by {merge}", count=f"{count:,}", merge=naming.merge_at(tokenizer, step))
            for step, count in career.eaten[:_MOST_EATERS]
        ]
        template = "Later merges take {gone} of its {all} and leave {left}: {eaters}{more}."
        yield Sentence.of(
            template,
            gone=f"{gone:,}",
            all=counted(gone + left, "occurrence"),
            left=f"{left:,}" if left else "none",
            eaters=Sentence.listing(eaters, ", "),
            more=", and so on" * (len(career.eaten) > _MOST_EATERS),
        )


def lines_of(sightings: list[Sighting]) -> ProseTable:
    def plain(data: bytes) -> str:
        return readable(regex.sub(rb"\s+", b" ", data))

    rows = []
    for each in sightings:
        before, after = utf8.to_text(each.before), utf8.to_text(each.after)
        lead = "…" * (len(before) > _AROUND) + plain(utf8.to_bytes(before[-_AROUND:]))
        rest = plain(utf8.to_bytes(after[:_AROUND])) + "…" * (len(after) > _AROUND)
        name = each.file if len(each.file) < 24 else f"…{each.file[-22:]}"
        line = Sentence((isolated(lead), Quote(visible(each.token, 30)), isolated(rest)))
        rows.append((Aside(f"{name}:{each.line}"), line))
    return ProseTable(rows)


def _election(story: Story, career: Career) -> Sentence:
    assert story.corpus
    training, tokenizer = story.corpus.stats, story.tokenizer
    if not isinstance(training, Training):
        return Sentence(
            (
                f"In the corpus it is made {times(career.votes)}."
                if career.votes
                else "The corpus never makes it.",
            )
        )
    if tokenizer.is_superword(story.token):
        return Sentence.of(
            "This supermerge joins whole words, which stood side by side {times}.", times=times(career.votes)
        )
    if training.part_counts is not None:
        left, right = training.part_counts[story.step - 1].tolist()
        score = f"{{count}} / ({left:,} × {right:,}) = {training.score_at(story.step):.3g}"
        tie = f", in a tie that the {training.settings.ties} rule decided" * bool(
            training.tied[story.step - 1]
        )
        template = f"It won with a score of {score}{tie}."
    elif training.forced[story.step - 1]:
        template = "You forced it, with a count of {count}."
    elif training.tied[story.step - 1]:
        template = f"Its count of {{count}} was a tie, which the {training.settings.ties} rule decided."
    else:
        template = "It won with a count of {count}, and no tie."
    rivals = [
        Sentence.of(
            "{pair} {count}",
            pair=naming.pair(tokenizer, each.left, each.right),
            count=f"({each.score:.3g})" if each.score else f"({each.count:,})",
        )
        for each in career.rivals
    ]
    ending = " Runners-up: {rivals}." if rivals else " No other pair was left."
    return Sentence.of(template + ending, count=f"{career.votes:,}", rivals=Sentence.listing(rivals, ", "))


def _voter(story: Story, piece: int, votes: int, total: int) -> tuple[Part | Sentence, int, Part]:
    """The word, with the token marked wherever its merge makes it."""
    assert story.corpus
    tokenizer, parts = story.tokenizer, list[Part]()
    share = Aside(f"{votes / total:.0%}" if 200 * votes > total else "<1%")
    if story.token == tokenizer.model.unknown:  # the tokens have lost the word
        return isolated(visible(story.corpus.stats.pieces.pieces[piece], 2 * _LONGEST)), votes, share
    tokens = story.corpus.split_of(piece, story.step, _MOST_TOKENS + 1)[0]
    for is_own, run in groupby(tokens[:_MOST_TOKENS], story.token.__eq__):
        held = list(map(tokenizer.token, run))
        if is_own:
            parts += [Quote(label(each, _LONGEST)) for each in held]
        else:
            joined = replace(held[0], data=b"".join(each.data for each in held), ends_word=held[-1].ends_word)
            parts.append(isolated(label(joined, _LONGEST)))
    word = Sentence((*parts, "…" * (len(tokens) > _MOST_TOKENS)))
    return word, votes, share
