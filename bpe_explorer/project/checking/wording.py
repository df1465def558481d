"""This file says in sentences what the check of a list found."""

from bpe_explorer.analysis.checking.wrong_step import PairAtStep, WrongStep
from bpe_explorer.analysis.sentence import Quote, Sentence
from bpe_explorer.core.settings import Settings, Ties
from bpe_explorer.core.tokens.display import byte_size, counted, label, times
from bpe_explorer.core.training.result import StopReason, Training
from bpe_explorer.project.checking.check import ListCheck
from bpe_explorer.project.checking.diagnosis import MAX_TRIED_BYTES, Diagnosis

# A mistake may give a step or two more than right counts do by chance alone.
_FEWEST_STEPS_FOR_GUESS = 3
_WINNER_BY_RULE = {
    Ties.LOWEST_ID: "the pair with the lowest ids",
    Ties.FIRST_SEEN: "the pair that comes first in the corpus",
    Ties.LEXICOGRAPHIC: "the pair whose text sorts last",
}


def message_of(check: ListCheck) -> str:
    """Return the whole answer as one paragraph."""
    return " ".join([str(verdict_of(check)), *why_it_went_wrong(check)])


def verdict_of(check: ListCheck) -> Sentence:
    """Say that the list is right, or else name its first wrong step, with the two counts."""
    wrong = check.wrong
    if not wrong:
        merges = "its 1 merge" if check.list_length == 1 else f"all {check.list_length:,} merges"
        return Sentence.plain(f"The list is right: training makes {merges}, in the same order.")
    return Sentence.of(
        "The list first goes wrong at step {step}. {comparison}",
        step=f"{wrong.step:,}",
        comparison=_comparison(wrong, check.training),
    )


def named(pair: PairAtStep) -> Sentence:
    return Sentence((Quote(label(pair.left)), " + ", Quote(label(pair.right))))


def role_of(pair: PairAtStep, wrong: WrongStep) -> str:
    """Return the remark that stands beside a pair in the table of counts."""
    if pair == wrong.expected:
        return "the winner"
    return "in your list" if pair == wrong.given else ""


def settings_in_words(settings: Settings) -> str:
    """Name the settings that decide the merges, as in "the preset gpt2 and the tie rule lowest-id"."""
    parts = [f"the preset {settings.preset}"]
    if settings.pattern != settings.defaults.pattern:
        parts.append("another pattern")
    if settings.normalisers:
        parts.append(" and ".join(settings.normalisers))
    if settings.specials:
        parts.append(counted(len(settings.specials), "special token"))
    if settings.max_token_bytes is not None:
        parts.append(f"tokens of up to {settings.max_token_bytes:,} bytes")
    if settings.whole_characters:
        parts.append("whole characters")
    return f"{', '.join(parts)} and the tie rule {settings.ties}"


def why_it_went_wrong(check: ListCheck) -> list[str]:
    """Return paragraphs on the cause of the wrong step, and then on any later token that is not made yet."""
    diagnosis = check.diagnosis
    if not diagnosis or not check.wrong:
        return []
    if not check.unmade:
        return _causes(diagnosis, check.wrong.step, check.training.settings, "this very list")
    part = f"the list up to step {diagnosis.list_length:,}"
    return [
        *_causes(diagnosis, check.wrong.step, check.training.settings, part),
        f"The list has another fault further on, and was not checked from there. {check.unmade}",
    ]


def _causes(diagnosis: Diagnosis, wrong_step: int, settings: Settings, the_list: str) -> list[str]:
    """Name each mistake that gives `the_list`, which is the words for the part that was diagnosed."""
    paragraphs = [_another_tie_rule(diagnosis, the_list)] if diagnosis.differs_only_in_ties else []
    if diagnosis.is_too_large:
        size = f"the corpus's distinct words are over {byte_size(MAX_TRIED_BYTES)} in all"
        return [
            *paragraphs,
            f"Mistakes other than the tie rule were not tried, as {size}. Try a smaller corpus.",
        ]
    assert diagnosis.counted_rightly
    if diagnosis.counted_rightly.steps_by_rule[diagnosis.ties] == diagnosis.list_length:
        return [f"You get {the_list} if training goes on for longer. To let it, set the minimum count to 1."]

    for mistake in diagnosis.fitting or diagnosis.rare_fitting:
        also = "also " if paragraphs else ""
        paragraphs.append(f"You {also}get {the_list} if {mistake.name}. {mistake.advice}")
    if not paragraphs:
        advice = _guess(diagnosis) or _what_to_count_again(diagnosis, wrong_step, settings)
        paragraphs.append(f"No usual mistake gives {the_list} by itself. {advice}")
        for untried in diagnosis.untried:
            paragraphs.append(
                f"The check did not try what happens if {untried.mistake.name}. {untried.reason}"
            )
    return paragraphs


def _comparison(wrong: WrongStep, training: Training) -> Sentence:
    given = wrong.given
    often = f"occurs {times(given.occurrences)}" if given.occurrences else "occurs nowhere at that step"
    if objection := training.settings.limits.objection_to(given.left.data + given.right.data):
        template = "It has {given}, which {often}, but a rule forbids it: {objection}."
        return Sentence.of(template, given=named(given), often=often, objection=objection)
    if not wrong.expected:
        template = "It has {given}, which {often}, but training has stopped by then: {reason}."
        return Sentence.of(template, given=named(given), often=often, reason=_why_stopped(training))
    if given.occurrences == wrong.expected.occurrences:
        template = (
            "It has {given}, which ties with {expected}: each {often}. "
            "The tie rule, {rule}, picks {expected}."
        )
    else:
        template = "It has {given}, which {often}, but {expected} occurs {expected_often}."
    return Sentence.of(
        template,
        given=named(given),
        often=often,
        expected=named(wrong.expected),
        expected_often=times(wrong.expected.occurrences),
        rule=training.settings.ties.value,
    )


def _why_stopped(training: Training) -> str:
    if training.stop is StopReason.MIN_COUNT:
        return f"no pair reaches the minimum count of {training.settings.min_count:,}"
    if training.stop is StopReason.FORBIDDEN:
        return f"no pair that the rules allow reaches the minimum count of {training.settings.min_count:,}"
    if training.stop is StopReason.NO_PAIRS:
        return "no pairs are left"
    return "the tokens together reached the length limit"


def _another_tie_rule(diagnosis: Diagnosis, the_list: str) -> str:
    assert diagnosis.counted_rightly
    for ties, steps in diagnosis.counted_rightly.steps_by_rule.items():
        if steps == diagnosis.list_length:
            return (
                f"You get {the_list} with the tie rule {ties}, which picks {_WINNER_BY_RULE[ties]}. "
                f"If that is the rule that you were given, check with it. "
                f"If not, pick {_WINNER_BY_RULE[diagnosis.ties]}."
            )
    return (
        f"Each merge in {the_list} is one of the most frequent pairs at its step, so only ties differ. "
        f"Among tied pairs, pick {_WINNER_BY_RULE[diagnosis.ties]}."
    )


def _guess(diagnosis: Diagnosis) -> str:
    """Name the mistake that gives clearly more of the list than right counts do. Return "" if none does."""
    assert diagnosis.counted_rightly
    right_steps = diagnosis.counted_rightly.steps
    half_of_rest = (diagnosis.list_length - right_steps) / 2
    enough_steps = right_steps + max(_FEWEST_STEPS_FOR_GUESS, half_of_rest)
    furthest = max(diagnosis.tried, key=lambda tried: (tried.steps_with_any_ties, tried.steps))
    gives_whole_list = furthest.steps_with_any_ties == diagnosis.list_length
    if gives_whole_list and diagnosis.list_length >= enough_steps:
        mistake = furthest.mistake
        return f"One guess is that {mistake.name}, and ties go by another rule too. {mistake.advice}"
    furthest = max(diagnosis.tried, key=lambda tried: tried.steps)
    if furthest.steps >= enough_steps:
        return (
            f"One guess is that {furthest.mistake.name}. That gives the list up to step {furthest.steps:,}, "
            f"but not step {furthest.steps + 1:,}, so the cause may be another. {furthest.mistake.advice}"
        )
    return ""


def _what_to_count_again(diagnosis: Diagnosis, wrong_step: int, settings: Settings) -> str:
    assert diagnosis.counted_rightly
    tied_steps = diagnosis.counted_rightly.steps
    if tied_steps >= wrong_step:
        return (
            f"Up to step {tied_steps:,} it differs only in its ties. "
            f"Count step {tied_steps + 1:,} again, as its pair is not among the most frequent."
        )
    return (
        f"Count step {wrong_step:,} again, and make sure that you worked with the same corpus, "
        f"{settings_in_words(settings)}."
    )
