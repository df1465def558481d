"""Ids as given, the end of a prompt, invisible characters, and the spellings of a word."""

import json
import os
import random
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from command_line import output_of, run_for_text
from support import five_words, trained

import bpe_explorer
from bpe_explorer.analysis.text.given_ids import check_ids
from bpe_explorer.analysis.text.invisible import invisible_in
from bpe_explorer.analysis.text.prompt_end import recuts_of
from bpe_explorer.analysis.text.prompt_trap import judge_end
from bpe_explorer.analysis.text.spellings import spellings_of
from bpe_explorer.analysis.text.written_ids import WrittenIds, read_ids
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.tokenizer import Template

LETTERS = "al'é \n1"
KINDS = [
    ("gpt2", "bpe"),
    ("gpt4o", "bpe"),
    ("classic", "bpe"),
    ("gpt2", "unigram"),
    ("gpt2", "wordpiece"),
    ("gpt4o", "boundless"),
]


@cache
def small(preset, model):
    text = "".join(random.Random(1).choices(LETTERS, k=3000))
    size = {"classic": 40, "wordpiece": 540}
    return trained(text, preset, model, vocabulary_size=size.get(preset) or size.get(model, 285)).tokenizer


@cache
def published(name):
    if not (folder := os.environ.get("BPE_EXPLORER_TOKENIZERS")):
        pytest.skip("set BPE_EXPLORER_TOKENIZERS to a folder of published tokenizers to run this")
    return bpe_explorer.load(Path(folder) / name)


def checked(tokenizer, *rows):
    return finish(check_ids(tokenizer, WrittenIds([list(row) for row in rows])))


@pytest.mark.parametrize(
    "text",
    [
        "791 220",
        "[791, 220]",
        "tensor([[791, 220]])",
        "tensor([791,\n   220], device='cuda:0', dtype=torch.int32)",
        "array([791, 220], dtype=int32)",
        "[np.int64(791), np.int64(220)]",
        "<tf.Tensor: shape=(1, 2), dtype=int32, numpy=array([[791, 220]], dtype=int32)>",
        '{"input_ids": [791, 220]}',
        "input_ids=[791, 220]",
        "prompt_token_ids: [791, 220]",
        "Token ids: 791 220",
        "batch = tensor([[791, 220]], device='cuda:0')",
        "{'attention_mask': tensor([[1, 1]]), 'input_ids': tensor([[791, 220]])}",
    ],
)
def test_ids_are_read_as_people_have_them(text):
    written = read_ids(text)
    assert written.rows == [[791, 220]]
    assert ("attention_mask" in text) == ("attention_mask" in "".join(written.notes))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a=[1] b=[2]", "several lists"),
        ("ids=[1]\nids=[2]", "more than one"),
        ("ids=[1, 2", "cut short"),
        ("tensor([1, ..., 2])", "tolist"),
        ("{'a': [1]}", "no input_ids"),
        ("tensor([1.5])", "not a token id"),
    ],
)
def test_what_is_no_list_of_ids_is_refused(text, cause):
    with pytest.raises(UserError, match=cause):
        read_ids(text)


def test_only_the_ids_of_a_log_line_are_read():
    written = read_ids(
        "INFO 12:00 log.py:41] Params(stop_token_ids=[7]), prompt_token_ids: [791, 220], n: 1."
    )
    assert written == WrittenIds(
        [[791, 220]], ("Only prompt_token_ids was read, and not the text around it.",)
    )


def test_a_doubled_start_token_is_warned_of():
    plain = trained("ab", merges=0, specials=("<s>",)).tokenizer
    start, a = plain.encode("<s>a", specials=True).tolist()

    def with_config(**config):
        return replace(plain, details=replace(plain.details, config=config))

    for tokenizer in (replace(plain, template=Template((start,), ())), with_config(bos_token="<s>")):
        (warning,) = checked(tokenizer, [start, a], [-100, start, start, a]).warnings
        assert warning.startswith(f"Row 2: Warning: at index 1, the start token “<s>” ({start}) is doubled.")
        assert "unless it is the padding" in checked(tokenizer, [start] * 3).warnings[0]
        assert checked(tokenizer, [start, a, start, a]).warnings == ()
    assert checked(with_config(bos_token="<s>", eos_token="<s>"), [start, start]).warnings == ()


def test_the_first_merge_across_a_given_boundary_is_named():
    tokenizer = small("gpt2", "bpe")
    for step in range(1, tokenizer.last_step + 1):
        pair = tokenizer.merges[step - 1].tolist()
        made = tokenizer.id_made_at(step)
        if tokenizer.encode(tokenizer.decode(pair)).tolist() == [made]:
            (difference,) = checked(tokenizer, pair).differences
            assert (difference.given, difference.canonical) == (tuple(pair), (made,))
            assert f"(step {step})" in str(difference.sentence)


@pytest.mark.parametrize(("preset", "model"), KINDS)
def test_the_differences_turn_any_ids_into_the_encoding_of_their_text(preset, model):
    tokenizer = small(preset, model)
    chance = random.Random(2)
    used = sorted(set(tokenizer.encode("".join(chance.choices(LETTERS, k=2000))).tolist()))
    for _ in range(30):
        ids = chance.choices(used, k=chance.randint(1, 8))
        check = checked(tokenizer, ids)
        expected = tokenizer.encode(tokenizer.decode(ids), specials=True).tolist()
        assert (check.encoded, check.is_canonical) == (expected, ids == expected)
        for each in check.differences:
            assert each.given != each.canonical
            if model == "bpe":
                assert check.text[each.start : each.end].strip() == tokenizer.decode(each.given).strip()


def test_nothing_is_joined_across_a_mask_an_unknown_id_or_two_rows():
    tokenizer = small("gpt2", "bpe")
    left, right = tokenizer.merges[0].tolist()
    masked = checked(tokenizer, [left, -100, right])
    assert masked.is_canonical and masked.encoded == [left, -100, right]
    assert "1 masked place" in masked.notes[0]
    assert checked(tokenizer, [left], [right]).is_canonical
    unknown = checked(tokenizer, [left, 10**25, right])
    assert (unknown.text, unknown.differences) == (tokenizer.decode([left, right]), [])
    assert not unknown.is_canonical and f"Unknown id {10**25}" in unknown.problem


@pytest.mark.parametrize(
    "text",
    [
        "tensor([[1, 2],\n  [3, 4]])",
        "[[1 2]\n [3 4]]",
        "[tensor([1, 2], device='cuda:0'), tensor([3, 4], device='cuda:0')]",
        "{'input_ids': [array([1, 2]), array([3, 4])]}",
    ],
)
def test_a_batch_is_read_as_rows(text):
    assert read_ids(text).rows == [[1, 2], [3, 4]]


def test_each_row_of_a_batch_has_its_own_check(tmp_path):
    tokenizer = bpe_explorer.train(text="ab ab", merges=1)
    a, b, ab = (int(tokenizer.encode(text)[0]) for text in ("a", "b", "ab"))
    rows = [[ab, a], [b, ab], [a, b]]
    batch = tokenizer.check_ids(np.array(rows))
    assert batch == tokenizer.check_ids(rows) == tokenizer.check_ids(str(rows))
    assert [(row.text, row.canonical) for row in batch.rows] == [
        (b"aba", True),
        (b"bab", True),
        (b"ab", False),
    ]
    (difference,) = batch.differences
    assert (batch.text, difference.start, difference.end) == (b"aba\nbab\nab", 8, 10)
    assert difference.message.startswith("Row 3: ")

    tokenizer.save(tmp_path / "a.bpex")

    def decode(ids, *flags):
        return output_of("decode", tmp_path / "a.bpex", ids, "--check", *flags)

    one_row = json.loads(decode([rows[2]], "--json"))
    assert list(one_row) == ["text", "canonical", "ids", "differences"]
    assert json.loads(decode(rows, "--json"))["rows"][2] == one_row
    assert "Row 2:\nbab\n\n2 ids, canonical" in decode(rows)


@pytest.mark.parametrize("text", ["the walk ", "the\u200b"])
def test_decode_gives_its_warnings_beside_json_too(text, tmp_path):
    tokenizer = bpe_explorer.train(text="the walk the walk", preset="gpt2", merges=8)
    tokenizer.save(tmp_path / "a.bpex")
    ids = list(tokenizer.encode(text))

    def decode(ids, *flags):
        return run_for_text("decode", tmp_path / "a.bpex", ids, "--check", *flags)

    warning = decode(ids).stdout.splitlines()[-1]
    assert "canonical" not in warning
    result = decode(ids, "--json")
    assert result.stderr.strip() == warning and json.loads(result.stdout)["canonical"]
    assert decode([ids[:1], ids], "--json").stderr.splitlines()[-1] == f"Row 2: {warning}"


def test_a_mask_inside_a_word_makes_no_difference():
    tokenizer = five_words().tokenizer
    ids = tokenizer.encode("walking").tolist()
    assert checked(tokenizer, [*ids[:-1], -100]).is_canonical
    assert not checked(tokenizer, ids[:-1]).is_canonical


@pytest.mark.parametrize(("preset", "model"), KINDS)
def test_the_end_of_a_prompt_agrees_with_brute_force(preset, model):
    tokenizer = small(preset, model)
    step = tokenizer.last_step
    chance = random.Random(3)
    followings = ["".join(each).encode() for size in (1, 2, 3) for each in product(LETTERS, repeat=size)]
    prompts = ["".join(each) for size in (1, 2) for each in product(LETTERS, repeat=size)]
    prompts += ["".join(chance.choices(LETTERS, k=size)) for size in (3, 4, 5, 150) for _ in range(5)]
    answers = set()
    for prompt in map(str.encode, prompts):
        ids = tokenizer.encode(prompt).tolist()
        recuts = finish(recuts_of(tokenizer, finish(tokenizer.trace(prompt)), step, specials=False))
        tries = [*(recut.following for recut in recuts), *followings]
        longer = [each.tolist() for each in tokenizer.encode_each([prompt + t for t in tries], step, False)]
        for recut, new_ids in zip(recuts, longer, strict=False):
            kept = ids[: -len(recut.before)]
            assert (ids, new_ids) == ([*kept, *recut.before], [*kept, *recut.after])
        assert bool(recuts) == any(new_ids[: len(ids)] != ids for new_ids in longer), prompt
        end = finish(judge_end(tokenizer, finish(tokenizer.trace(prompt)), step, specials=False))
        assert bool(end.examples) == bool(recuts) and set(end.examples) <= set(recuts)
        answers.add(bool(recuts))
    assert answers == {True, False}


@cache
def of_prompts():
    return bpe_explorer.train(text="It is island http://a f() x_.y 中\n\n\n" * 5, merges=40)


@pytest.mark.parametrize(
    ("prompt", "trap"),
    [
        ("It is", None),
        ("Answer:", None),
        ("It is ", "in a space"),
        ("See http:", "inside an address"),
        ("f(", "in an opening sign"),
        ("x_", "in a joining sign"),
        (b"It \xe4\xb8", "inside a character"),
    ],
)
def test_a_trap_is_told_from_an_end_that_only_could_go_on(prompt, trap):
    assert of_prompts().recuts(prompt)
    warning = of_prompts().end_warning(prompt)
    assert warning.startswith(f"Warning: the text ends {trap}, so a model may ") if trap else warning is None


def test_a_whole_word_is_a_trap_if_tokens_reach_across_spaces():
    tokenizer = trained("of the " * 20, "gpt4o", "boundless", vocabulary_size=262).tokenizer
    end = finish(judge_end(tokenizer, finish(tokenizer.trace(b"x the")), tokenizer.last_step, specials=False))
    assert end.trap == "inside a phrase" and end.examples[0].following == b" of"


def test_invisible_characters_are_counted():
    found = finish(invisible_in("é \t\n\u200bb\xa0\u200b·\r".encode() + b"\xff"))
    assert [(each.name, each.count, each.start) for each in found] == [
        ("U+200B ZERO WIDTH SPACE", 2, 5),
        ("U+00A0 NO-BREAK SPACE", 1, 9),
        ("U+000D", 1, 16),
    ]


def test_the_library_lists_invisible_characters():
    (found,) = bpe_explorer.train(text="ab", merges=0).invisible("é\u200b b\u200b")
    assert (found.character, found.count, found.start) == ("\u200b", 2, 2)


def test_spellings_differ_in_case_and_spaces_alone():
    tokenizer = trained("yes Yes YES yes eyes Été été\nYes\n" * 5, "gpt2", vocabulary_size=300).tokenizer

    def spellings(word):
        return {tokenizer.token(token).text for token in finish(spellings_of(tokenizer, word.encode()))}

    assert spellings("YES") - {"YES"} == {"yes", " yes", "Yes", " Yes", " YES"}
    assert {" Été", " été"} <= spellings("e\u0301te\u0301")


def test_the_cases_of_llama_3():
    llama = published("llama3")
    check = llama.check_ids("tensor([[791, 220, 9399, 374, 610, 675, 15717]])")
    assert (check.text, check.canonical) == (b"The answer is strawberry", False)
    assert check.ids == (791, 4320, 374, 73700)
    assert [(each.start, each.end) for each in check.differences] == [(3, 10), (13, 24)]
    for prompt, token in (("The answer is ", b" yes"), ("The link is http:", b"://")):
        assert token in {llama.decode(recut.after) for recut in llama.recuts(prompt)}
    assert llama.end_warning("The answer is") is None and "in a space" in llama.end_warning("The answer is ")
    assert "is doubled" in llama.check_ids("128000 128000 791").notes[0]
    assert {"yes", " Yes", "YES"} <= {token.text for token in llama.spellings("yes")}


def test_a_spelling_may_be_the_normalisers():
    assert "cafe" in [token.text for token in published("bert").spellings("Café")]


@pytest.mark.parametrize("name", ["mistral", "bert", "t5"])
def test_a_models_own_ids_are_canonical_with_their_template_and_masks(name):
    tokenizer = published(name)
    ids = tokenizer.encode("The unbelievable bookshelf, they say.", template=True).tolist()
    for masked in range(len(ids)):
        assert tokenizer.check_ids([-100] * masked + ids[masked:]).canonical


@pytest.mark.parametrize(
    ("name", "pad"), [("mistral", 2), ("mistral", 1), ("mistral", 0), ("bert", 0), ("t5", 0)]
)
def test_padding_on_either_side_makes_no_difference(name, pad):
    tokenizer = published(name)
    ids = tokenizer.encode("The answer", template=True).tolist()
    assert tokenizer.check_ids([[pad, pad, *ids], [*ids, pad, pad]]).differences == ()
