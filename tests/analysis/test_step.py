"""One merge's counts, sums and changes, held to a brute-force count and to hand calculations."""

from itertools import pairwise

import brute_force
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import five_words, lines_of, small_corpus, trained

from bpe_explorer.analysis.corpus_replay import replay_corpus
from bpe_explorer.analysis.step import recounting, wording
from bpe_explorer.analysis.step.excerpt import Room, excerpt_of
from bpe_explorer.analysis.step.report import report_on_step
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.settings import Ties
from bpe_explorer.core.tokens.forms import WORD_END, Rule
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.figures.canvas import Look
from bpe_explorer.figures.step_figure import step_figure
from bpe_explorer.project.files.opening import open_project
from bpe_explorer.project.forking import fork_jobs


def report_on(project, step, most=None):
    return finish(report_on_step(finish(replay_corpus(project.stats)), step, most))


def reasons(report):
    return " ".join(map(str, wording.why_picked(report)))


def names(report, pair):
    return "+".join(report.tokenizer.token(token).text for token in (pair.left, pair.right))


def changes_of(report):
    changes = report.replacement.changes
    return {names(report, change): (change.before, change.after) for change in changes.first(len(changes))}


def test_the_first_merge_of_the_five_words():
    report = report_on(five_words(), 1, most=3)
    assert [(names(report, pair), pair.count) for pair in report.candidates] == [
        ("i+n", 28),
        ("n+g", 22),
        ("a+l", 21),
    ]
    assert report.words.first(9) == [(b"singing", 10, 2), (b"paint", 6, 1), (b"talking", 2, 1)]
    assert str(wording.sum_of(report.words)) == "In 3 words: 10 × 2 + 6 + 2 = 28"
    assert (changes_of(report)["n+g"], changes_of(report)["in+g"]) == ((22, 0), (0, 22))


def test_the_third_merge_of_the_five_words():
    report = report_on(five_words(), 3)
    assert report.words.first(9) == [(b"walk", 11, 1), (b"salt", 8, 1), (b"talking", 2, 1)]
    assert (changes_of(report)["l+k"], changes_of(report)["al+k"]) == ((13, 0), (0, 13))
    assert reasons(report) == "“a” + “l” is the most frequent pair: it occurs 21 times."


def test_overlaps_are_counted_but_not_all_replaced():
    report = report_on(trained(lines_of({"zzzz": 2, "ok": 5}), "gpt2"), 1)
    assert (report.candidates[0].count, report.replacement.places) == (6, 4)
    assert report.words.first(9) == [(b"zzzz", 2, 3)]
    assert "replaced in only 4 places" in str(wording.note_on_overlaps(report))


@pytest.mark.parametrize(
    ("ties", "winner", "rivals", "decision"),
    [
        ("first-seen", "“c” + “d”", "“a” + “b” and “e” + “f”", "comes first in the corpus"),
        ("lowest-id", "“a” + “b”", "“c” + “d” and “e” + “f”", "“a” is id 64, and “c” is id 66"),
        ("lexicographic", "“e” + “f”", "“c” + “d” and “a” + “b”", "sorts last"),
    ],
)
def test_a_tie_says_who_tied_and_which_rule_decided(ties, winner, rivals, decision):
    said = reasons(report_on(trained(lines_of({"cd": 2, "ab": 2, "ef": 2}), "gpt2", ties=Ties(ties)), 1))
    assert said.startswith(f"{winner} ties with {rivals}: they each occur twice. The tie rule, {ties},")
    assert decision in said


def check_against_brute_force(project, order):
    """Visit the steps in this order, each starting from the report before, as the window does."""
    tokenizer = project.tokenizer
    history = [brute_force.words_of(project)]
    for rule in brute_force.rules_of(tokenizer):
        history.append({brute_force.joined(word, rule): count for word, count in history[-1].items()})
    corpus = finish(replay_corpus(project.stats))
    report = None
    for step in order:
        report = finish(report_on_step(corpus, step, None, report))
        rule = tokenizer.rule_at(step)
        before = brute_force.pair_counts(history[step - 1])
        after = brute_force.pair_counts(history[step])

        listed = [(tokenizer.rule_for(pair.left, pair.right), pair.count) for pair in report.candidates]
        assert listed[0] == (rule, before[rule])
        assert dict(listed) == {rule: 0, **before} and len(dict(listed)) == len(listed)
        assert [count for _, count in listed[1:]] == sorted((count for _, count in listed[1:]), reverse=True)
        assert sorted(report.words.first(99)) == sorted(
            (b"".join(word).removesuffix(WORD_END), count, list(pairwise(word)).count(rule))
            for word, count in history[step - 1].items()
            if rule in pairwise(word)
        )
        changes = report.replacement.changes.first(999)
        assert {tokenizer.rule_for(each.left, each.right): (each.before, each.after) for each in changes} == {
            pair: (before[pair], after[pair]) for pair in before | after if before[pair] != after[pair]
        }
        sizes = [sum(len(word) * count for word, count in history[at].items()) for at in (step - 1, step)]
        assert report.replacement.places == sizes[0] - sizes[1]
        if not report.is_forced:
            assert (report.leader_count > 1) == project.training.tied[step - 1]


@given(
    corpus=small_corpus,
    preset=st.sampled_from(["classic", "gpt2", "raw"]),
    ties=st.sampled_from(Ties),
    change=st.sampled_from([None, "ban", "force"]),
    data=st.data(),
)
def test_candidates_sums_and_changes_equal_a_brute_force_count(corpus, preset, ties, change, data):
    project = trained(corpus, preset, ties=ties, min_count=1, merges=7)
    if change == "ban" and project.tokenizer.last_step:
        project = finish(fork_jobs.ban(project, data.draw(st.integers(1, project.tokenizer.last_step))))
    elif change == "force" and project.tokenizer.last_step:
        weakest = report_on(project, 1).candidates[-1]
        project = finish(fork_jobs.force(project, project.tokenizer.rule_for(weakest.left, weakest.right), 1))
    steps = list(range(1, project.tokenizer.last_step + 1))
    with pytest.MonkeyPatch.context() as patch:
        # So small a corpus would otherwise be counted whole at every jump.
        patch.setattr(recounting, "_MOST_JOINS_PER_PIECE", 1000)
        check_against_brute_force(project, steps + data.draw(st.permutations(steps)))


def test_a_fork_says_what_was_banned_or_forced():
    banned = report_on(finish(fork_jobs.ban(five_words(), 1)), 1)
    assert reasons(banned) == (
        "“n” + “g” is the most frequent pair that this fork allows: it occurs 22 times."
        " “i” + “n” occurs 28 times, but this fork bans it."
    )
    assert str(wording.heading_of_sum(banned)) == "The count of “n” + “g”:"
    assert wording.heading_of_sum(report_on(five_words(), 1)) is None
    moved = report_on(finish(fork_jobs.force(five_words(), Rule(b"i", b"n"), 3)), 1)
    assert reasons(moved).endswith("“i” + “n” occurs 28 times, but this fork keeps it for step 3.")
    forced = report_on(finish(fork_jobs.force(five_words(), Rule(b"p", b"a"), 1)), 1, most=2)
    assert reasons(forced) == "You forced “p” + “a” at this step, whatever its count. It occurs 6 times."
    assert [names(forced, pair) for pair in forced.candidates] == ["p+a", "i+n"]


def test_the_figure_has_a_heading_over_the_counts_that_change():
    figure = step_figure("Five words", report_on(five_words(), 1))
    assert "Counts that change" in figure.picture(Look()).svg


def test_wordpieces_score_is_worked_out():
    # u + g occurs 15 times, but g + s has 5 / (15 × 5), and the rest have 15 / (15 × 19) or 4 / (4 × 19).
    corpus = lines_of({"hug": 10, "hugs": 5, "bun": 4})
    report = report_on(trained(corpus, "classic", "wordpiece"), 1)
    assert names(report, report.candidates[0]) == "##g+##s"
    assert reasons(report).endswith("divided by the counts of “##g” and “##s”: 5 ÷ (15 × 5) = 0.0667.")


def test_a_supermerge_is_set_against_the_pairs_inside_words():
    project = trained("x of it.\n" * 5 + "zq\n" * 2, "gpt2", "boundless")
    step = int(project.tokenizer.model.merges.crosses.argmax()) + 1
    report = report_on(project, step)
    assert [(names(report, pair), pair.count) for pair in report.candidates] == [("x+ of", 5), ("z+q", 2)]
    assert report.words.first(9) == [(b"x of", 5, 1)]
    assert "is a supermerge" in reasons(report)


def test_an_opened_tokenizer_is_counted_in_an_attached_corpus(model_files):
    opened = finish(open_project(model_files["gpt2"]))
    made = opened.tokenizer.token(opened.tokenizer.id_made_at(1)).data
    project = finish(fork_jobs.attach(opened, Corpus("Mine", text=(b"x" + made + b"\n") * 3 + b"zq\n" * 7)))
    report = report_on(project, 1, most=2)
    assert [pair.count for pair in report.candidates] == [3, 7]
    assert "next in the tokenizer's list" in reasons(report)


def test_a_long_word_is_cut_down_to_the_part_around_the_merge():
    report = report_on(trained("abcdefgxyhijklmn\n" + "xy\n" * 3, "gpt2"), 1)
    excerpt = excerpt_of(report, 1, Room(6, width_of=len))
    assert [chip.label for chip in excerpt.before] == ["…", "g", "x", "y", "h", "…"]
    assert [chip.label for chip in excerpt.after if chip.is_joined] == ["xy"]
