"""A list of merges is read as students have it, and a bad one gets a message with its line."""

import json
import pprint
import random
import time
from argparse import ArgumentParser

import pytest
import student_trainer
from support import FIVE_WORDS, lines_of, sample_text
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

import bpe_explorer
from bpe_explorer.cli.commands import merges

MERGES = [("i", "n"), ("in", "g"), ("a", "l"), ("t", "</w>"), ("al", "k"), ("ing", "</w>")]
COUNTS = [28, 22, 21, 14, 13, 12]
AS_BYTES = [(left.encode(), right.encode()) for left, right in MERGES]
RANKS = {pair: rank for rank, pair in enumerate(MERGES)}
ALL_RIGHT = "The list is right: training makes all 6 merges, in the same order."


def on_lines(template):
    rows = enumerate(zip(MERGES, COUNTS, strict=True), start=1)
    return "".join(template.format(step=step, a=a, b=b, n=n) + "\n" for step, ((a, b), n) in rows)


# Each way of writing, and a part of the note that must name what was ignored.
WAYS = {
    "plain": (on_lines("{a} {b}"), None),
    "plus": (on_lines("{a} + {b}"), None),
    "tight plus": (on_lines("{a}+{b}"), None),
    "one line": (", ".join(f"{a}+{b}" for a, b in MERGES), None),
    "tabs and blank lines": (on_lines("  {a}\t{b} \n"), None),
    "numbered": (on_lines("{step}. {a} + {b}"), None),
    "bare numbers": (on_lines("{step} {a} {b}"), None),
    "bullets": (on_lines("- {a} {b}"), None),
    "brackets": (on_lines("{step}) ({a}, {b})"), None),
    "worked": (on_lines("Step {step}: {a} + {b} -> {a}{b} ({n} times)"), "“-> in (28 times)” on line 1"),
    "counts": (on_lines("{a} {b} {n}"), "“28” on line 1"),
    "csv": ("step,left,right,count\n" + on_lines("{step},{a},{b},{n}"), "the columns “left” and “right”"),
    "spreadsheet": ('Homework\n"Right";"Left"\n' + on_lines('"{b}";"{a}"\n;'), "above the header"),
    "markdown": (f"```python\n# my merges\n{MERGES}\n```\n", "The comment above"),
    "ruled": ("Merges:\n-----\n" + on_lines("{a},{b}\n,,,"), "7 more lines"),
    "header": ("#version: 0.2\n" + on_lines("{a} {b}"), "Line 1, “#version: 0.2”"),
    "title and comment": ("My merges\n" + on_lines("{a} {b}") + "# that is all", "1 more line"),
    "underscore": (on_lines("{a} {b}").replace("</w>", "_"), "“_” was read as the end of a word"),
    "tuples on lines": (on_lines("('{a}', '{b}')"), None),
    "tuples with counts": (on_lines("(('{a}', '{b}'), {n})"), "on line 1"),
    "log": (on_lines("Merge {step}: ('{a}', '{b}') -> {a}{b}"), "“-> in” on line 1"),
    "labels": (on_lines("Best pair: ('{a}', '{b}')"), "“Best pair:” on line 1"),
    "quoted": (on_lines("b'{a}' b'{b}'"), None),
    "json lines": (on_lines('["{a}", "{b}"]'), None),
    "list": (repr(MERGES), None),
    "tuple": (repr(tuple(MERGES)), None),
    "bytes": ("\n  merges = " + pprint.pformat(AS_BYTES, width=20), None),
    "dict of ranks": (repr(RANKS), None),
    "sorted by pprint": (pprint.pformat(RANKS), "in the order of the numbers"),
    "dict of tokens": (repr({(a, b): a + b for a, b in MERGES}), "not the values"),
    "counter": (f"Counter({dict(zip(MERGES, COUNTS, strict=True))})", "not the values"),
    "json": (json.dumps(MERGES, indent=2), None),
    "json of strings": (json.dumps([f"{a} {b}" for a, b in MERGES]), None),
    "tokenizer.json": (json.dumps({"padding": None, "model": {"merges": MERGES}}), "the field “merges”"),
}


@pytest.fixture(scope="module")
def five():
    return bpe_explorer.train(text=lines_of(FIVE_WORDS), preset="classic", merges=6)


@pytest.mark.parametrize("way", WAYS)
def test_each_way_of_writing_is_read(five, way):
    text, ignored = WAYS[way]
    check = five.check(text)
    assert check.message == ALL_RIGHT
    assert ignored in " ".join(check.notes) if ignored else check.notes == ()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_files_from_windows_are_read(five, tmp_path, encoding):
    for way in ("header", "bytes"):
        (path := tmp_path / "list.txt").write_bytes(WAYS[way][0].replace("\n", "\r\n").encode(encoding))
        assert five.check(path).message == ALL_RIGHT


def test_a_file_in_a_code_page_is_refused_with_its_line(five, tmp_path):
    (path := tmp_path / "list.txt").write_bytes("i n\n· t\n".encode("cp1252"))
    with pytest.raises(bpe_explorer.UserError, match=r"^Line 2: list\.txt is not Unicode text"):
        five.check(path)


@pytest.mark.parametrize("sample", ["code", "languages"])
def test_hugging_faces_own_files_are_right(sample, tmp_path):
    """Their tokens are brackets, quotes, digits, plus signs and halves of characters."""
    text = sample_text(sample) + "1 + 2 ## [1] ('a', 'b') # x\n" * 9
    theirs = Tokenizer(models.BPE())
    theirs.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=656, min_frequency=2, initial_alphabet=alphabet)
    theirs.train_from_iterator([text], trainer)
    theirs.model.save(str(tmp_path))
    theirs.save(str(tmp_path / "tokenizer.json"))
    ours = bpe_explorer.train(text=text, preset="gpt2", merges=0)
    for name in ("merges.txt", "tokenizer.json"):
        assert ours.check(tmp_path / name).message.startswith("The list is right: training makes all 400 ")


@pytest.mark.parametrize("first", ["[ 1", "1 2", "# #", "+ +", "( '", '{ "', "- -", "1 + 2", "[ + 1", "_ _"])
def test_a_first_merge_that_looks_like_syntax_is_a_merge(first):
    left, *_, right = first.split()
    tokenizer = bpe_explorer.train(text=f"{left}{right} {left}{right}", preset="classic")
    assert tokenizer.check(f"{first}\n{left}{right} </w>").first_wrong_step is None


def test_our_own_lists_are_read(tmp_path, capsys):
    tokenizer = bpe_explorer.train(text=sample_text(), merges=700)
    tokenizer.save(tmp_path / "merges.csv")
    assert tokenizer.check(tmp_path / "merges.csv").message.startswith(
        "The list is right: training makes all 700"
    )
    tokenizer.save(tmp_path / "ours.bpex")
    for flags in ([], ["--json"]):
        merges.add_arguments(parser := ArgumentParser())
        merges.run(parser.parse_args([str(tmp_path / "ours.bpex"), *flags]))
        assert tokenizer.check(capsys.readouterr().out).message.startswith(
            "The list is right: training makes all 700"
        )


def test_spaces_emoji_and_ids_are_read():
    tokenizer = bpe_explorer.train(text=" to to to", preset="bytes")
    for space in ("·", "Ġ", "▁", "␣", "_", r"\x20"):
        assert tokenizer.check(f"{space} t\n{space}t o").first_wrong_step is None
    assert tokenizer.check({(32, 116): 256, (256, 111): 257}).first_wrong_step is None
    assert tokenizer.check({(32, 116): 257, (257, 111): 258}).first_wrong_step is None
    log = "merge 1/2: (32, 116) -> 256 (b' t') had 3 occurrences\nmerge 2/2: (256, 32) -> 257 (b' t ') had 0"
    assert tokenizer.check(log).first_wrong_step == 2
    foxes = bpe_explorer.train(text="🦊a🦊a", preset="raw")
    assert foxes.check(json.dumps([["🦊", "a"]])).first_wrong_step is None


def test_a_corpus_may_hold_the_marks_as_text():
    text = "a</w> Ġ_ ·▁ a</w> Ġ_ ·▁"
    pairs = student_trainer.train(text, "classic", "first-seen", 10, "no-pre-tokenizer")
    assert bpe_explorer.train(text=text, preset="raw").check(pairs).first_wrong_step is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "Line 1: the list has no merges"),
        ("[]", "Line 1: the list has no merges"),
        ("\n#version: 0.2\n\n", "Line 2: the list has no merges"),
        ("i n\r\ning\r\n", "Line 2: “ing” is not a merge"),
        ("i n\nin g a", "Line 2: “in g a” is not a merge"),
        ("i n\n\ning </w>", "Line 3: “ing” is not a token yet"),
        ("left,right\ni,n\nin,", "Line 3: this row needs a token"),
        ("in g\ni n", "Line 1: “in” is not a token yet"),
        ("[('i', 'n'), ('a', 'lk')]", "Line 1, merge 2: “lk” is not a token yet"),
        ("[('i', 'n'),\n ('a', 'l', 'k')]", "Line 2: “('a', 'l', 'k')” is not a merge"),
        ("[('i', 'n'),\n ('a', 'l),\n]", "Line 2: the list is not valid Python or JSON"),
        ("[('i', 'n'), ...]", "Line 1: “...” is not a merge"),
        ("[('i', 'n')]\n[('a', 'l')]", "Line 2: the list has ended"),
        ("('i', 'n')\n('in', 'g'), ('a', 'l', 'k'), ('t', '</w>')", "Line 2: "),
        ("{('i', 'n'), ('a', 'l')}", "Line 1: this is a set"),
        ("[(105, 110),\n (300, 103)]", "Line 2: 300 is not the id of a token yet"),
        ("[" * 5000, "Line 1: the list is not valid"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_bad_list_gets_a_message_with_its_line(five, text, message):
    with pytest.raises(bpe_explorer.UserError) as raised:
        five.check(text)
    assert str(raised.value).startswith(message)


def test_a_printed_list_is_never_run(five, tmp_path):
    with pytest.raises(bpe_explorer.UserError, match="is not a merge"):
        five.check(f"[('i', open({str(tmp_path / 'made')!r}, 'w').name)]")
    assert not (tmp_path / "made").exists()


def test_long_input_is_refused_quickly(five):
    doubling = [(97, 97)] + [(token, token) for token in range(256, 330)]
    for text in (
        "i n\n" * 600_000,
        "a+b," * 200_000 + " x y z",
        "1 " * 400_000,
        "(" + "'a' " * 9000,
        doubling,
    ):
        started = time.process_time()
        with pytest.raises(bpe_explorer.UserError):
            five.check(text)
        assert time.process_time() - started < 2


def test_a_damaged_list_gets_an_answer_or_a_message(five):
    chance = random.Random(0)
    refused = 0
    for text, _ in list(WAYS.values()) * 10:
        place = chance.randrange(len(text))
        damaged = text[:place] + chance.choice([*"()[]{}'\"\\,:+ \n\0#1é", "\ud83e", ""]) + text[place + 1 :]
        try:
            five.check(damaged)
        except bpe_explorer.UserError as error:
            assert str(error).startswith("Line "), damaged
            refused += 1
    assert 100 < refused < 300
