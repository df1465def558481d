"""This file says in sentences what one merge did, and why its pair was picked."""

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.next_pairs import Candidate
from bpe_explorer.analysis.sentence import Aside, Quote, Sentence
from bpe_explorer.analysis.step.pair_words import PairWords, WordShare
from bpe_explorer.analysis.step.recounting import PairChange
from bpe_explorer.analysis.step.report import StepReport
from bpe_explorer.core.settings import Ties
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted, times, visible
from bpe_explorer.core.training.parity_record import ParityRecord
from bpe_explorer.core.training.result import Training

_MOST_RIVALS_NAMED = 3
_MOST_TERMS = 5
_TERMS_OF_A_LONG_SUM = 2
_LONGEST_WORD = 24  # characters

_SECOND_STAGE_BEGINS = (
    "SuperBPE's second stage begins here. The corpus has been cut again, into phrases, so pairs are now"
    " counted across spaces too."
)
WHAT_A_CORPUS_ADDS = (
    "A tokenizer's file keeps its merges, but not the counts that picked them. A corpus would add the most"
    " frequent pairs at each step, and the words that hold them."
)


def what_is_joined(tokenizer: Tokenizer, step: int) -> Sentence:
    """Say which pair a step joins, and into which token. This needs no corpus."""
    return Sentence.of(
        "Step {step} joins {pair} into {token}.",
        step=f"{step:,}",
        pair=naming.merge(tokenizer, step),
        token=naming.quote(tokenizer, tokenizer.id_made_at(step)),
    )


def what_it_did(report: StepReport) -> Sentence:
    """Name the merge, and say how much it changed."""
    joined = what_is_joined(report.tokenizer, report.step)
    places = report.replacement.places
    if places == 0:
        return Sentence.of("{joined} It changes nothing in this corpus.", joined=joined)
    # WordPiece encodes by longest match, so its totals are not those of the words that training saw.
    if not report.tokenizer.model.replays_merges:
        return Sentence.of(
            "{joined} It joins them in {places}.", joined=joined, places=counted(places, "place")
        )
    before, after = report.corpus.stats.totals[report.step - 1 : report.step + 1].tolist()
    corpus = "The corpus"
    if report.training and report.training.first_stage_steps is not None:
        # SuperBPE's words and its phrases are different numbers of tokens.
        corpus = f"Cut into {report.corpus.piece_noun}s, the corpus"
    return Sentence.of(
        "{joined} {corpus} goes from {before} to {after}.",
        joined=joined,
        corpus=corpus,
        before=f"{before:,}",
        after=counted(after, "token"),
    )


def why_picked(report: StepReport) -> list[Sentence]:
    """Say why the first candidate was merged, or, after the last merge, why it was not."""
    training = report.training
    if not report.has_merge:
        return [*_why_no_merge(report), *_what_rules_passed_over(report)]
    winner = report.candidates[0]
    pair = _named(report, winner)
    often = times(winner.count) if winner.count else "nowhere"
    if not training:
        template = (
            "{pair} is next in the tokenizer's list, whatever its count. In this corpus it occurs {often}."
        )
        return [Sentence.of(template, pair=pair, often=often), *_what_rules_passed_over(report)]
    if report.is_forced:
        template = "You forced {pair} at this step, whatever its count. It occurs {often}."
        return [Sentence.of(template, pair=pair, often=often)]
    if report.is_supermerge:
        return _why_supermerge(report, training)
    return _why_it_won(report, training)


def _why_it_won(report: StepReport, training: Training) -> list[Sentence]:
    """Say how the first candidate beat the others, by its count or its score, and which were held back."""
    winner = report.candidates[0]
    pair = _named(report, winner)
    held_by_fork = [other for other in report.candidates if other.is_held and not other.is_forbidden]
    held = [other for other in held_by_fork if other.count >= winner.count]
    if report.leader_count > 1:
        sentences = [_who_tied(report), _how_the_tie_was_decided(report, training.settings.ties)]
    elif winner.score is not None:
        sentences = [Sentence.of("{pair} has the best score.", pair=pair)]
    else:
        template = "{pair} is the most frequent pair{allowed}{where}: it occurs {often}."
        allowed = ""
        if held:
            allowed = " that this fork allows"
        elif report.passed_over:
            allowed = " that the rules allow"
        often = times(winner.count)
        sentences = [Sentence.of(template, pair=pair, allowed=allowed, where=report.in_language, often=often)]
    if training.parity:
        sentences.insert(0, whose_turn(training.parity, report.step))
    sentences += _what_rules_passed_over(report)
    sentences += [_why_held(report, other) for other in held[:_MOST_RIVALS_NAMED]]
    if unnamed := held[_MOST_RIVALS_NAMED:]:
        sentences.append(Sentence.plain(f"The fork also holds back {counted(len(unnamed), 'other pair')}."))
    if winner.score is not None:
        sentences.append(how_scored(report, winner))
    if training.first_stage_steps == report.step - 1:
        sentences.append(Sentence.plain(_SECOND_STAGE_BEGINS))
    return sentences


def how_held(report: StepReport, pair: Candidate) -> str:
    """Say what a fork does that keeps this pair from winning, in words that can follow "this fork"."""
    rule = report.tokenizer.rule_for(pair.left, pair.right)
    if not report.training or rule in report.training.constraints.banned:
        return "bans it"
    if step := report.training.constraints.forced.get(rule):
        return f"keeps it for step {step:,}"
    return "forces another merge that makes the same token"


def whose_turn(parity: ParityRecord, step: int) -> Sentence:
    """Say why a language chose this merge, which the user did not force."""
    chooser = parity.chooser_at(step)
    assert chooser is not None
    name = parity.names[chooser]
    costs = parity.costs[step - 1].tolist()
    order = parity.costliest_first(step - 1)
    costlier = [Sentence.plain(parity.names[language]) for language in order[: order.index(chooser)]]
    if costlier:
        template = "{name} chooses, as no pair is left to merge in {costlier}, whose turn it would be."
        return Sentence.of(template, name=name, costlier=Sentence.listing(costlier, last=" or "))
    runner_up = order[1]
    template = (
        "{name} is costliest, so it chooses: its parallel text takes {cost}, against {less} for {other}."
    )
    if costs[runner_up] == costs[chooser]:
        template = "{name} and {other} are costliest, at {cost} of parallel text. The first source chooses."
    return Sentence.of(
        template,
        name=name,
        cost=counted(costs[chooser], "token"),
        less=f"{costs[runner_up]:,}",
        other=parity.names[runner_up],
    )


def why_passed_over(report: StepReport, other: Candidate) -> list[Sentence]:
    """Say how a pair that is not the first candidate compares with it."""
    leader = report.candidates[0]
    if other.is_forbidden:
        return [_why_forbidden(report, other)]
    if other.is_held:
        return [_why_held(report, other)]
    if other.merit == leader.merit:
        template = "{pair} occurs {often}, and ties with {leader}."
    elif other.score is not None:
        template = "{pair} occurs {often}, and its score is lower than that of {leader}."
    else:
        template = "{pair} occurs {often}, against {lead} for {leader}."
    comparison = Sentence.of(
        template,
        pair=_named(report, other),
        often=times(other.count) + report.in_language,
        leader=_named(report, leader),
        lead=f"{leader.count:,}",
    )
    return [comparison] if other.score is None else [comparison, how_scored(report, other)]


def how_scored(report: StepReport, pair: Candidate) -> Sentence:
    """Work WordPiece's score out."""
    assert pair.part_counts
    left_count, right_count = pair.part_counts
    return Sentence.of(
        "Its score is its count, divided by the counts of {left} and {right}: {sum}.",
        left=naming.quote(report.tokenizer, pair.left),
        right=naming.quote(report.tokenizer, pair.right),
        sum=f"{pair.count:,} ÷ ({left_count:,} × {right_count:,}) = {pair.score:.3g}",
    )


def note_on_overlaps(report: StepReport) -> Sentence | None:
    """Say why a pair of two equal tokens was replaced less often than it was counted, if it was."""
    if not report.has_merge:
        return None
    winner = report.candidates[0]
    places = report.replacement.places
    if winner.left != winner.right or not 0 < places < winner.count:
        return None
    return Sentence.of(
        "It is replaced in only {places}. Pairs that overlap are all counted, but cannot all be joined.",
        places=counted(places, "place") + report.in_language,
    )


def merit_of(pair: Candidate) -> str:
    """Return the number by which a pair is ranked."""
    return f"{pair.count:,}" if pair.score is None else f"{pair.score:.3g}"


def change_of(change: PairChange) -> str:
    return f"{change.before:,} → {change.after:,}"


def word_of(word: WordShare) -> Quote:
    return Quote(visible(word.data, _LONGEST_WORD))


def term_of(word: WordShare) -> str:
    """Return a word's term in the sum: how often it occurs, times how often it holds the pair."""
    if word.occurrences == 1:
        return f"{word.frequency:,}"
    return f"{word.frequency:,} × {word.occurrences:,}"


def sum_of(words: PairWords) -> Sentence:
    """Add a pair's count up from its words, of which a long list gives only the first few."""
    listed = words.first(_MOST_TERMS if len(words) <= _MOST_TERMS else _TERMS_OF_A_LONG_SUM)
    terms = [term_of(word) for word in listed]
    if len(listed) < len(words):
        terms.append("…")
    written = " + ".join(terms)
    if written != f"{words.total:,}":
        written += f" = {words.total:,}"
    return Sentence((Aside(f"In {counted(len(words), words.noun)}: "), written))


def heading_of_sum(report: StepReport) -> Sentence | None:
    """Name the pair whose count is added up next, if `why_picked` has named a pair that may not win."""
    words = report.words
    has_held_rival = any(pair.is_held and pair.count >= words.total for pair in report.candidates)
    if words.is_phrase or not (has_held_rival or report.passed_over):
        return None
    pair = naming.pair(report.tokenizer, words.left, words.right)
    return Sentence.of("The count of {pair}:", pair=pair)


def rest_of(words: PairWords, listed: list[WordShare]) -> tuple[str, int]:
    """Return a name for the words that are not listed, such as "5 more words", and their share of the sum."""
    name = counted(len(words) - len(listed), f"more {words.noun}")
    return name, words.total - sum(word.share for word in listed)


def _what_rules_passed_over(report: StepReport) -> list[Sentence]:
    """Name the commonest pair that would have won or tied, but for a limit. The list may be empty."""
    if not report.passed_over:
        return []
    forbidden = [pair for pair in report.candidates if pair.is_forbidden]
    if not forbidden:  # The list is too short to hold any.
        return [
            Sentence.plain(f"The rules pass over {counted(report.passed_over, 'pair')} with as high a count.")
        ]
    sentences = [_why_forbidden(report, forbidden[0])]
    if report.passed_over > 1:
        others = counted(report.passed_over - 1, "other pair")
        sentences.append(Sentence.plain(f"The rules also pass over {others}."))
    return sentences


def _why_held(report: StepReport, pair: Candidate) -> Sentence:
    return Sentence.of(
        "{pair} occurs {often}, but this fork {holds_it}.",
        pair=_named(report, pair),
        often=times(pair.count) + report.in_language,
        holds_it=how_held(report, pair),
    )


def _why_forbidden(report: StepReport, pair: Candidate) -> Sentence:
    data = report.tokenizer.token(pair.left).data + report.tokenizer.token(pair.right).data
    return Sentence.of(
        "{pair} occurs {often}, but a rule passes it over: {objection}.",
        pair=_named(report, pair),
        often=times(pair.count),
        objection=report.limits.objection_to(data),
    )


def _why_no_merge(report: StepReport) -> list[Sentence]:
    training = report.training
    ending = training.outcome if training else "The tokenizer's list has no more merges."
    if not report.candidates or report.candidates[0].is_forbidden:
        return [Sentence.plain(ending)]
    if report.leader_count > 1:
        return [Sentence.plain(ending), _who_tied(report)]
    leader = report.candidates[0]
    leftover = Sentence.of(
        "The best pair that is {left}{where} is {pair}, which occurs {often}.",
        left="left and allowed" if report.passed_over else "left",
        pair=_named(report, leader),
        often=times(leader.count),
        where=report.in_language,
    )
    return [Sentence.plain(ending), leftover]


def _why_supermerge(report: StepReport, training: Training) -> list[Sentence]:
    winner = report.candidates[0]
    sentences = [
        Sentence.of(
            "{pair} is a supermerge: two whole words, which stand together {often}."
            " No pair inside a word is as frequent.",
            pair=_named(report, winner),
            often=times(winner.count),
        )
    ]
    if training.tied[report.step - 1]:
        sentences.append(Sentence.plain("It tied with another pair of whole words, and was seen first."))
    sentences.append(
        Sentence.plain("Training counted the other pairs of whole words too, but did not keep them.")
    )
    return sentences


def _who_tied(report: StepReport) -> Sentence:
    winner = report.candidates[0]
    each = "have the same score" if winner.score is not None else f"each occur {times(winner.count)}"
    return Sentence.of(
        "{pair} ties with {rivals}: they {each}.",
        pair=_named(report, winner),
        rivals=_listed(report, report.rivals, report.leader_count - 1),
        each=each + report.in_language,
    )


def _how_the_tie_was_decided(report: StepReport, ties: Ties) -> Sentence:
    if ties is Ties.FIRST_SEEN:
        return Sentence.plain(f"The tie rule, {ties}, picks the pair that comes first in the corpus.")
    if ties is Ties.LEXICOGRAPHIC:
        return Sentence.plain(f"The tie rule, {ties}, picks the pair whose text sorts last.")
    rule = f"The tie rule, {ties}, picks the pair with the lowest ids"
    if not report.rivals:  # The list is too short to hold any.
        return Sentence.plain(f"{rule}.")
    winner = report.candidates[0]
    rival = report.rivals[0]
    # The right tokens decide only if the left ones are the same.
    won, lost = winner.left, rival.left
    if won == lost:
        won, lost = winner.right, rival.right
    return Sentence.of(
        "{rule}: {won} is id {won_id}, and {lost} is id {lost_id}.",
        rule=rule,
        won=naming.quote(report.tokenizer, won),
        won_id=str(won),
        lost=naming.quote(report.tokenizer, lost),
        lost_id=str(lost),
    )


def _listed(report: StepReport, pairs: list[Candidate], count: int) -> Sentence:
    """Name the first few of `count` pairs, and say how many others there are."""
    named = [_named(report, pair) for pair in pairs[:_MOST_RIVALS_NAMED]]
    if count > len(named):
        named.append(Sentence.plain(counted(count - len(named), "other pair")))
    return Sentence.listing(named)


def _named(report: StepReport, pair: Candidate) -> Sentence:
    return naming.pair(report.tokenizer, pair.left, pair.right)
