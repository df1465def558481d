"""Checking a list of merges: the worked cases, and lists from a trainer with a planted mistake."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
import student_trainer
from effort import THOROUGH
from student_trainer import SPECIAL
from support import FIVE_WORDS, lines_of, sample_text, set_stride

import bpe_explorer
from bpe_explorer.project.checking import diagnosis

PRESET_OF_STYLE = {"bytes": "gpt2", "classic": "classic"}
CORPORA = 16 if THOROUGH else 8
CAUSE_OF_MISTAKE = {
    "unweighted": "unweighted",
    "overlaps": "overlaps",
    "counted-once": "stale-counts",
    "counted-once-while-present": "stale-counts",
    "never-lowered": "stale-counts",
    "no-pre-tokenizer": "no-pre-tokenizer",
    "marker": "marker",
    "joined-marker": "marker",
    "specials": "specials",
}


@pytest.fixture(scope="module")
def five():
    return bpe_explorer.train(text=lines_of(FIVE_WORDS), preset="classic", merges=6)


def pair_of(counted):
    return counted.left.text, counted.right.text, counted.count


def random_cases():
    """Few letters make many ties and overlaps."""
    for seed in range(CORPORA):
        chance = random.Random(seed)
        words = [
            "".join(chance.choices([*"aabbcdé", "aa", "bbb"], k=chance.randint(1, 5))) for _ in range(12)
        ]
        text = " ".join(chance.choices([*words, SPECIAL], [*range(1, 13), 9], k=70))
        ties = ("first-seen", "lexicographic")[seed % 2]
        for style, preset in PRESET_OF_STYLE.items():
            settings = {"preset": preset, "ties": ties, "special_tokens": [SPECIAL], "min_count": 1}
            yield text, style, ties, bpe_explorer.train(text=text, merges=0, **settings)


@pytest.fixture(scope="module")
def cases():
    return list(random_cases())


def first_difference(given, right):
    return next((step for step, pair in enumerate(given, 1) if right[step - 1 : step] != [pair]), None)


def test_two_mistakes_give_the_list_that_skips_in_g(five):
    check = five.check("i+n, a+l")
    assert check.first_wrong_step == 2
    assert (pair_of(check.expected), pair_of(check.given)) == (("in", "g", 22), ("a", "l", 21))
    assert check.causes == ("unweighted", "stale-counts")
    assert "“a” + “l”, which occurs 21 times, but “in” + “g” occurs 22 times" in check.message


def test_a_right_list_is_never_faulted(cases):
    for text, style, ties, tokenizer in cases:
        right = student_trainer.train(text, style, ties, 1000)
        for length in (1, len(right) // 2, len(right)):
            check = tokenizer.check(right[:length])
            assert (check.first_wrong_step, check.causes) == (None, ()), (text, check.message)


@pytest.mark.parametrize("mistake", CAUSE_OF_MISTAKE)
def test_a_planted_mistake_is_named(cases, mistake):
    wrong_lists = 0
    for text, style, ties, tokenizer in cases:
        given = student_trainer.train(text, style, ties, 15, mistake)
        wrong_step = first_difference(given, student_trainer.train(text, style, ties, 15))
        check = tokenizer.check(given)
        assert check.first_wrong_step == wrong_step, text
        if wrong_step:
            wrong_lists += 1
            assert CAUSE_OF_MISTAKE[mistake] in check.causes, (text, style, check.message)
            # Each of these can be made in only one way, so it must be named just when it gives the list.
            for other in ("unweighted", "overlaps", "no-pre-tokenizer", "specials"):
                gives_it = student_trainer.train(text, style, ties, len(given), other) == given
                assert (other in check.causes) == gives_it, (text, style, other)
    assert wrong_lists >= 5


@pytest.mark.parametrize("their_rule", ["first-seen", "lexicographic", "last-seen"])
def test_another_tie_rule_is_named(cases, their_rule):
    wrong_lists = 0
    for text, style, ties, tokenizer in cases:
        given = student_trainer.train(text, style, their_rule, 25)
        wrong_step = first_difference(given, student_trainer.train(text, style, ties, 25))
        check = tokenizer.check(given)
        assert check.first_wrong_step == wrong_step
        if wrong_step:
            wrong_lists += 1
            assert check.causes[0] == "ties" and check.given.count == check.expected.count
            assert their_rule == "last-seen" or f"with the tie rule {their_rule}," in check.message
    assert wrong_lists >= 5


def test_a_mistake_is_followed_through_a_text_that_is_one_long_piece(monkeypatch):
    set_stride(monkeypatch, 64)
    text = sample_text("library")[:21_000]  # It is longer than the part that is counted between two pauses.
    given = student_trainer.train(text, "bytes", "first-seen", 12, "no-pre-tokenizer")
    check = bpe_explorer.train(text=text, preset="gpt2", ties="first-seen", merges=0).check(given)
    assert check.causes == ("no-pre-tokenizer",)


def test_a_marker_that_the_preset_lacks_is_named():
    check = bpe_explorer.train(text=lines_of(FIVE_WORDS), preset="gpt2").check("i n\nin g\na l\nt </w>")
    assert (check.first_wrong_step, check.causes) == (4, ("marker",))
    assert (check.given.count, check.given.right.id) == (0, -1) and "the preset classic" in check.message


def test_a_slip_that_no_mistake_gives_has_no_cause(five):
    check = five.check("i n\nin g\np a")
    assert (check.first_wrong_step, check.causes, pair_of(check.given)) == (3, (), ("p", "a", 6))
    assert "No usual mistake" in check.message and "Count step 3 again" in check.message


def test_a_mistake_together_with_another_tie_rule_is_described(five):
    given = student_trainer.train(lines_of(FIVE_WORDS), "classic", "lexicographic", 8, "unweighted")
    check = five.check(given)
    assert check.causes == () and "counted only once, and ties go by another rule too" in check.message


@pytest.mark.parametrize(
    ("mistake", "named"),
    [("once-per-word", "only once in a word that holds it"), ("first-place-only", "only at the first place")],
)
def test_a_mistake_without_a_cause_is_named_in_the_message(five, cases, mistake, named):
    check = five.check(student_trainer.train(lines_of(FIVE_WORDS), "classic", "first-seen", 10, mistake))
    assert check.causes == () and named in check.message and "count again" not in check.message.lower()
    named_lists = 0
    for text, style, ties, tokenizer in cases:
        check = tokenizer.check(student_trainer.train(text, style, ties, 25, mistake))
        if check.first_wrong_step and not check.causes:
            named_lists += 1
            assert named in check.message, (text, style)
    assert named_lists >= 5


def test_a_mistake_is_guessed_only_if_it_gives_clearly_more_of_the_list(five):
    unweighted = student_trainer.train(lines_of(FIVE_WORDS), "classic", "first-seen", 8, "unweighted")
    message = five.check([*unweighted, ("w", "w")]).message
    assert "One guess is that each distinct word" in message and "up to step 8, but not step 9" in message
    for given in ([*unweighted[:3], ("w", "w")], unweighted + [("w", "w")] * 12):
        message = five.check(given).message
        assert "guess" not in message and "Count step 2 again" in message


def test_a_wrong_step_is_reported_before_a_later_token_that_is_not_made():
    text = sample_text("library")
    given = student_trainer.train(text, "classic", "first-seen", 60, "text-replacement")
    wrong_step = first_difference(given, student_trainer.train(text, "classic", "first-seen", 60))
    check = bpe_explorer.train(text=text, preset="classic", merges=0).check(given)
    assert (check.first_wrong_step, check.causes) == (wrong_step, ()) and "guess" not in check.message
    assert "Line 1, merge 58: “tha” is not a token yet" in check.message and "str.replace" in check.message


def test_no_cause_gives_a_list_that_has_a_token_that_is_not_made(five):
    check = five.check("i n\na l\nx yz\nal k")
    assert (check.first_wrong_step, check.causes) == (2, ())
    assert "You get the list up to step 2 if each distinct word" in check.message
    assert "Line 3: “yz” is not a token yet" in check.message and "str.replace" not in check.message
    in_ids = five.check("(105, 110)\n(97, 108)\n(300, 103)\n(257, 107)")
    assert in_ids.first_wrong_step == 2 and "Line 3: 300 is not the id of a token yet" in in_ids.message


def test_a_token_that_is_not_made_is_refused_as_the_first_fault_or_in_a_short_list(five):
    with pytest.raises(bpe_explorer.UserError, match=r"^Line 4: “lk” is not a token yet.*makes it\.$"):
        five.check("i n\nin g\na l\na lk\np a")
    with pytest.raises(bpe_explorer.UserError, match=r"^Line 3: “lk” is not .* before that, at step 2"):
        five.check("i n\na l\na lk")


def test_a_list_that_goes_below_the_minimum_count_is_told_so():
    check = bpe_explorer.train(text="lowlowlot", preset="raw").check("l o\nlo w\nlow low")
    assert (check.first_wrong_step, check.expected, check.given.count, check.causes) == (3, None, 1, ())
    assert "set the minimum count to 1" in check.message


def test_mistakes_that_could_not_be_tried_are_named(tmp_path, monkeypatch):
    (corpus := tmp_path / "words.txt").write_text(lines_of(FIVE_WORDS))
    tokenizer = bpe_explorer.train(corpus, preset="classic")
    corpus.unlink()
    assert "words.txt cannot be read again" in tokenizer.check("p a").message
    monkeypatch.setattr(diagnosis, "MAX_TRIED_BYTES", 10)
    check = tokenizer.check("i n\na l")
    assert (check.first_wrong_step, check.causes) == (2, ()) and "were not tried" in check.message


def test_only_trained_bpe_can_check(five, tmp_path):
    with pytest.raises(bpe_explorer.UserError, match="in place of WordPiece"):
        bpe_explorer.train(text="low low", model="wordpiece").check("l o")
    bpe_explorer.train(text="low low").save(tmp_path / "tokenizer.json")
    with pytest.raises(bpe_explorer.UserError, match="not trained here"):
        bpe_explorer.load(tmp_path / "tokenizer.json").check("l o")


def run_check(*arguments, stdin=""):
    command = [sys.executable, "-m", "bpe_explorer", "check", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=120)


def test_the_command_exits_with_0_1_or_2(tmp_path):
    (corpus := tmp_path / "words.txt").write_text(lines_of(FIVE_WORDS))
    arguments = [corpus, "--preset", "classic", "--list", "-"]

    right = run_check(*arguments, "--merges", "6", "--json", stdin="i n\nin g\n")
    assert right.returncode == 0 and "ask for 6 merges, and the list has 2" in right.stderr
    assert json.loads(right.stdout) | {"message": ""} == {
        "first_wrong_step": None,
        "expected": None,
        "given": None,
        "causes": [],
        "message": "",
    }
    wrong = run_check(*arguments, stdin="i n\na l\n")
    rows = [" ".join(line.split()) for line in wrong.stdout.splitlines()]
    assert wrong.returncode == 1 and {"“in” + “g” 22 the winner", "“a” + “l” 21 in your list"} <= set(rows)
    malformed = run_check(*arguments, stdin="i n\n\nin g a\n")
    assert (malformed.returncode, malformed.stdout, malformed.stderr.count("\n")) == (2, "", 1)
    assert malformed.stderr.startswith("bpe-explorer: Line 3: ")
    unmade = run_check(*arguments, stdin="al k\n")
    assert unmade.returncode == 2 and unmade.stderr.startswith("bpe-explorer: Line 1: “al” is not a token")


def test_the_list_of_a_course():
    if "BPE_EXPLORER_COURSE" not in os.environ:
        pytest.skip("set BPE_EXPLORER_COURSE to a folder with corpus.en and merges.txt to run this")
    folder = Path(os.environ["BPE_EXPLORER_COURSE"])
    arguments = [folder / "corpus.en", "--list", folder / "merges.txt", "--preset", "gpt2"]
    arguments += ["--special", "<|endoftext|>", "--json"]
    assert run_check(*arguments, "--ties", "lexicographic").returncode == 0
    done = run_check(*arguments, "--ties", "lowest-id")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["first_wrong_step"], answer["causes"]) == (1, 32, ["ties"])
    assert [answer["given"][side]["text"] for side in ("left", "right")] == [" a", "nd"]
    assert answer["given"]["count"] == answer["expected"]["count"]
