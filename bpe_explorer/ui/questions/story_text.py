"""Tells a token's story in sentences and small tables, for the Token tab.

A story has a `career` if there is a corpus. Each time that the token's pair stands in the corpus is a vote
for its merge, and the words that hold the pair are its voters. Its rivals were the next best pairs.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby

import regex

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Aside, Link, Part, Quote, Sentence, StepLink
from bpe_explorer.analysis.tokens.sightings import Sighting
from bpe_explorer.analysis.tokens.story import Career, Story
from bpe_explorer.core.base import utf8
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted, label, readable, times, visible
from bpe_explorer.core.tokens.vocabulary import Token
from bpe_explorer.core.training.result import Training
from bpe_explorer.ui.questions.story_lists import all_takers, all_uses, all_words
from bpe_explorer.ui.widgets.prose import Block, Heading, ProseTable
from bpe_explorer.ui.widgets.text_direction import isolated
from bpe_explorer.ui.widgets.token_tooltip import describe_origin

_MOST_WORDS = 8
_MOST_TOKENS_BUILT_ON_IT = 8
_MOST_USES_LOOKED_AT = 40  # It is more than the tokens that are listed, as several merges may make one.
_MOST_TAKING_MERGES = 3
_MOST_TOKENS_IN_WORD = 24

# These are in characters.
_LONGEST_LABEL = 16
_LONGEST_UNKNOWN_WORD = 32
_LONGEST_FILE_NAME = 23
_LONGEST_PART_OF_LINE = 30  # A line has three parts: the token, and the text before and after it.


def origin_of(story: Story) -> Iterator[Block]:
    """Yield how the token was made, and the words of the corpus in which it was made most often."""
    if story.step:
        yield _how_it_was_made(story)
    else:
        origin = describe_origin(story.tokenizer, story.token)
        yield Sentence((f"{origin[0].upper()}{origin[1:]}.",))
    if story.career and story.career.voters:
        yield from _voters(story, story.career)


def fate_of(story: Story) -> Iterator[Block]:
    """Yield the tokens that were built on this one, and how many of its occurrences they take."""
    if story.tokenizer.last_step:
        yield Heading("Tokens built on this one")
        yield _tokens_built_on_it(story)
    if story.career and story.career.takers:
        yield _occurrences_taken(story, story.career)


def lines_of(sightings: list[Sighting], go_to: Callable[[Sighting], None]) -> ProseTable:
    """Return a table of lines of the corpus, with the token marked. Each one's file and number is a link."""
    rows = []
    for sighting in sightings:
        before = isolated(_end_of(sighting.before))
        token = Quote(visible(sighting.token, _LONGEST_PART_OF_LINE))
        after = isolated(_start_of(sighting.after))
        place = Link(f"{_short_file_name(sighting.file)}:{sighting.line}", partial(go_to, sighting))
        rows.append((place, Sentence((before, token, after))))
    return ProseTable(rows)


def _training_of(story: Story) -> Training | None:
    """Return the training that made the token, or None if there is no corpus or it was only attached."""
    if story.corpus and isinstance(story.corpus.stats, Training):
        return story.corpus.stats
    return None


def _how_it_was_made(story: Story) -> Sentence:
    later_makers = len(story.makers) - 1
    return Sentence.of(
        "This token is made at {step}, from {pair}{again}. {why}",
        step=StepLink(story.step),
        pair=naming.merge(story.tokenizer, story.step),
        again=f", and again by {counted(later_makers, 'later merge')}" if later_makers else "",
        why=_how_its_pair_did(story, story.career) if story.career else "",
    )


def _how_its_pair_did(story: Story, career: Career) -> Sentence:
    """Say how often the token's pair occurred in the corpus, and how it beat the others."""
    training = _training_of(story)
    if not training:
        if career.votes:
            return Sentence.of("The corpus has that pair {times} at that step.", times=times(career.votes))
        return Sentence.of("At that step, those two tokens never stand side by side in the corpus.")
    if story.tokenizer.is_superword(story.token):
        return Sentence.of(
            "That is a supermerge: it joins whole words, which stood side by side {times}.",
            times=times(career.votes),
        )
    return Sentence.of(
        "{win} {rivals}",
        win=_how_it_won(training, story.step, career.votes),
        rivals=_runners_up(story.tokenizer, career),
    )


def _how_it_won(training: Training, step: int, count: int) -> str:
    merge = step - 1  # This is its index in the arrays.
    tie_rule = training.settings.ties
    if training.part_counts is not None:  # The pairs were ranked by a score, and not by their counts.
        left_count, right_count = training.part_counts[merge].tolist()
        score = f"{count:,} / ({left_count:,} × {right_count:,}) = {training.score_at(step):.3g}"
        if training.tied[merge]:
            return f"That pair tied for the best score, {score}, and the {tie_rule} rule picked it."
        return f"That pair had the best score: {score}."
    if training.forced[merge]:
        return f"You forced that pair, which occurred {times(count)}."
    if training.parity:
        language = training.parity.chooser_name_at(step)
        result = "led"
        if training.tied[merge]:
            result = f"tied for first place, and the {tie_rule} rule picked it"
        return (
            f"That pair occurred {times(count)} in all the languages. It was the turn of {language} to "
            f"choose, and by the counts in {language} alone it {result}."
        )
    if training.tied[merge]:
        return f"That pair occurred {times(count)}, and tied for first place. The {tie_rule} rule picked it."
    if training.limits_at(step):
        return f"That pair occurred {times(count)}, more often than any other that was allowed."
    if training.constraints.held:
        return f"That pair occurred {times(count)}, more often than any other that this fork allows."
    return f"That pair occurred {times(count)}, more often than any other."


def _runners_up(tokenizer: Tokenizer, career: Career) -> Sentence:
    if not career.rivals:
        return Sentence.of("No other pair could be merged.")
    rivals = []
    for rival in career.rivals:
        pair = naming.pair(tokenizer, rival.left, rival.right)
        merit = f"score {rival.score:.3g}" if rival.score else times(rival.count)
        rivals.append(Sentence.of("{pair} ({merit})", pair=pair, merit=merit))
    return Sentence.of("Next came {rivals}.", rivals=Sentence.listing(rivals))


def _voters(story: Story, career: Career) -> Iterator[Block]:
    words = counted(len(career.voters), story.corpus.piece_noun if story.corpus else "word")
    if not story.step:
        yield Heading(f"Found in {words}")
    elif _training_of(story):
        yield Heading(f"The pair was counted in {words}")
    else:
        yield Heading(f"Made in {words}")
    rows = []
    for voter in career.voters[:_MOST_WORDS]:
        share = Aside(_percentage(voter.votes, career.votes))
        rows.append((_word_with_token_marked(story, voter.piece), voter.votes, share))
    yield ProseTable(rows)
    if len(career.voters) > _MOST_WORDS:
        yield Sentence((all_words(story, career).link,))


def _percentage(part: int, whole: int) -> str:
    rounds_to_zero = 200 * part <= whole  # It is at most 0.5%.
    return "<1%" if rounds_to_zero else f"{part / whole:.0%}"


def _word_with_token_marked(story: Story, piece: int) -> Sentence:
    """Return a piece of the corpus, with the token marked wherever its merge makes it."""
    assert story.corpus
    tokenizer = story.tokenizer
    if story.token == tokenizer.model.unknown:  # The tokens no longer spell the word.
        word = story.corpus.stats.pieces.pieces[piece]
        return Sentence((isolated(visible(word, _LONGEST_UNKNOWN_WORD)),))
    ids, _ = story.corpus.split_of(piece, story.step, _MOST_TOKENS_IN_WORD + 1)
    parts: list[Part] = []
    for is_marked, run in groupby(ids[:_MOST_TOKENS_IN_WORD], key=lambda token: token == story.token):
        tokens = [tokenizer.token(token) for token in run]
        if is_marked:
            parts += [Quote(label(token, _LONGEST_LABEL)) for token in tokens]
        else:
            parts.append(isolated(label(_as_one_token(tokens), _LONGEST_LABEL)))
    if len(ids) > _MOST_TOKENS_IN_WORD:
        parts.append("…")
    return Sentence(tuple(parts))


def _as_one_token(tokens: list[Token]) -> Token:
    """Join the tokens for a label, so that a character whose bytes are in several of them shows whole."""
    data = b"".join(token.data for token in tokens)
    return replace(tokens[0], data=data, ends_word=tokens[-1].ends_word)


def _tokens_built_on_it(story: Story) -> Sentence:
    if len(story.uses) == 0:
        return Sentence.of("None. No merge joins this token to another.")
    tokenizer = story.tokenizer
    made = [tokenizer.id_made_at(step) for step in story.uses[:_MOST_USES_LOOKED_AT].tolist()]
    distinct = list(dict.fromkeys(made))
    listed: list[Part] = []
    for token in distinct[:_MOST_TOKENS_BUILT_ON_IT]:
        listed += [naming.quote(tokenizer, token), " "]
    if len(story.uses) > _MOST_TOKENS_BUILT_ON_IT:
        listed.append(all_uses(story).link)
    return Sentence.of(
        "{listed}\n{merges} {use} this token. In all, {tokens} {are} built on it.",
        listed=Sentence(tuple(listed)),
        merges=counted(len(story.uses), "merge"),
        use="uses" if len(story.uses) == 1 else "use",
        tokens=counted(story.descendants, "token"),
        are="is" if story.descendants == 1 else "are",
    )


def _occurrences_taken(story: Story, career: Career) -> Sentence:
    remaining = int(career.frequencies[-1])
    takers = []
    for step, count in career.takers[:_MOST_TAKING_MERGES]:
        merge = naming.merge_at(story.tokenizer, step)
        takers.append(Sentence.of("{count} with {merge}", count=f"{count:,}", merge=merge))
    more: Sentence | str = "."
    if len(career.takers) > _MOST_TAKING_MERGES:
        more = Sentence((", and so on. ", all_takers(story, career).link))
    return Sentence.of(
        "Later merges take {taken} of this token's {all} into longer tokens, and leave {remaining}."
        " They take {takers}{more}",
        taken=f"{career.taken:,}",
        all=counted(career.taken + remaining, "occurrence"),
        remaining=f"{remaining:,}" if remaining else "none",
        takers=Sentence.listing(takers, ", "),
        more=more,
    )


def _end_of(data: bytes) -> str:
    text = utf8.to_text(data)
    end = _in_one_line(text[-_LONGEST_PART_OF_LINE:])
    return f"…{end}" if len(text) > _LONGEST_PART_OF_LINE else end


def _start_of(data: bytes) -> str:
    text = utf8.to_text(data)
    start = _in_one_line(text[:_LONGEST_PART_OF_LINE])
    return f"{start}…" if len(text) > _LONGEST_PART_OF_LINE else start


def _in_one_line(text: str) -> str:
    return readable(regex.sub(rb"\s+", b" ", utf8.to_bytes(text)))


def _short_file_name(name: str) -> str:
    if len(name) <= _LONGEST_FILE_NAME:
        return name
    kept = _LONGEST_FILE_NAME - len("…")
    return f"…{name[-kept:]}"
