"""The verdict on two tokenizers. Hugging Face and SentencePiece must agree with every witness."""

import base64
import json
import os
import pickle
import random
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
from model_files import gguf_of, without_added
from references import HuggingFace, SentencePiece, family_json, read, sentencepiece_model
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from support import by_hand, five_words, loaded, sample_text, trained

import bpe_explorer
from bpe_explorer.compare.alignment import align
from bpe_explorer.compare.rows import TokenizerRow
from bpe_explorer.compare.verdict import probes
from bpe_explorer.compare.verdict.judging import judge
from bpe_explorer.compare.verdict.stages import differences_between
from bpe_explorer.compare.verdict.wording import headline_of
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.earlier_step import at_step
from bpe_explorer.core.tokenizer import Details, Template
from bpe_explorer.formats.pattern_change import with_pattern


def published(name):
    if not (folder := os.environ.get("BPE_EXPLORER_TOKENIZERS")):
        pytest.skip("set BPE_EXPLORER_TOKENIZERS to a folder of real tokenizers to run this")
    return Path(folder, name)


def late_word(document):
    """One of the last tokens that are a whole word of small letters."""
    vocab = document["model"]["vocab"]
    names = sorted(vocab, key=vocab.get) if isinstance(vocab, dict) else [name for name, _ in vocab]
    start = next((mark for mark in "▁Ġ" if mark + "the" in names), "")
    added = {token["content"] for token in document["added_tokens"]}
    for name in reversed(names):
        word = name.removeprefix(start)
        is_word = 3 < len(word) < 12 and word.isascii() and word.isalpha() and word.islower()
        if is_word and name.startswith(start) and name not in added:
            return start + "the", name
    raise AssertionError


def plant_added_token(document):
    ids = [len(document["model"]["vocab"]) - 1, *(token["id"] for token in document["added_tokens"])]
    options = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    document["added_tokens"].append({"id": max(ids) + 1, "content": "<planted>", "special": True, **options})


def plant_normaliser(document):
    planted = {"type": "Replace", "pattern": {"Regex": "zqx"}, "content": "z"}
    stages = [planted, *filter(None, [document["normalizer"]])]
    document["normalizer"] = {"type": "Sequence", "normalizers": stages}


def plant_pattern(document):
    planted = {"type": "Split", "pattern": {"Regex": "(?<=i)n(?=g)"}, "behavior": "Isolated", "invert": False}
    stages = [planted, *filter(None, [document["pre_tokenizer"]])]
    document["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": stages}


def plant_vocabulary(document):
    model = document["model"]
    _, word = late_word(document)
    if isinstance(model["vocab"], list):
        next(entry for entry in model["vocab"] if entry[0] == word)[0] += "zq"
        return
    model["vocab"][word + "zq"] = model["vocab"].pop(word)
    if "merges" in model:
        model["merges"] = [pair for pair in pairs_of(model) if word not in (*pair, "".join(pair))]


def plant_ids(document):
    vocab = document["model"]["vocab"]
    one, other = late_word(document)
    if isinstance(vocab, list):
        one, other = map([name for name, _ in vocab].index, (one, other))
    vocab[one], vocab[other] = vocab[other], vocab[one]


def plant_merges(document):
    model = document["model"]
    if model.get("merges"):
        pairs = pairs_of(model)
        pairs.append(pairs.pop(next(row for row, pair in enumerate(pairs) if "".join(pair) in ("in", "er"))))
        model["merges"] = pairs
    elif isinstance(model["vocab"], list):
        _, word = late_word(document)
        next(entry for entry in model["vocab"] if entry[0] == word)[1] = -90.0
    else:
        model["max_input_chars_per_word"] -= 1


def plant_template(document):
    token = document["added_tokens"][0]
    pair = [token["content"], token["id"]]
    document["post_processor"] = {"type": "BertProcessing", "sep": pair, "cls": pair}


def pairs_of(model):
    return [pair.split(" ") if isinstance(pair, str) else pair for pair in model["merges"]]


PLANTS = {
    "added-tokens": plant_added_token,
    "normaliser": plant_normaliser,
    "pattern": plant_pattern,
    "vocabulary": plant_vocabulary,
    "ids": plant_ids,
    "merges": plant_merges,
    "template": plant_template,
}


def assert_proved(verdict, first, second):
    """The reference libraries give just the witness's ids, which differ."""
    witness = verdict.witness
    assert verdict.outcome == "different" and witness.first != witness.second
    for reference, ids in ((first, witness.first), (second, witness.second)):
        modes = {mode: True for mode in ("specials", "template") if getattr(witness, mode)}
        assert reference.encode(witness.text, **modes) == list(ids)


def assert_every_plant_is_found(data):
    original = read(data)
    reference = HuggingFace(data)
    assert finish(judge(original, read(data))).outcome == "same"
    for stage, plant in PLANTS.items():
        document = json.loads(data)
        plant(document)
        changed = json.dumps(document).encode()
        verdict = finish(judge(original, read(changed)))
        assert verdict.witness, stage
        assert_proved(verdict, reference, HuggingFace(changed))
        stages = [difference.stage for difference in verdict.differences]
        assert ("model" if stage == "merges" and not original.last_step else stage) in stages
        assert len(verdict.witness.text) <= 20 or stages == ["model"]
        assert stage != "ids" or stages == ["ids"]


@pytest.mark.parametrize("family", ["gpt2", "llama3", "mistral", "bert", "t5"])
def test_a_change_at_each_stage_is_proved(family):
    assert_every_plant_is_found(family_json(family))


@pytest.mark.skipif(not os.environ.get("BPE_EXPLORER_SLOW"), reason="set BPE_EXPLORER_SLOW to run this")
@pytest.mark.parametrize(
    "name", ["gpt2", "bert", "t5", "mistral", "smollm2", "whisper", "llama3", "qwen3", "gemma3"]
)
def test_a_change_at_each_stage_of_a_published_tokenizer_is_proved(name):
    assert_every_plant_is_found(published(f"{name}/tokenizer.json").read_bytes())


@pytest.mark.parametrize("option", ["lstrip", "rstrip", "single_word", "special"])
def test_an_added_tokens_option_is_proved(option):
    data = without_added("gpt2")
    document = json.loads(data)
    document["added_tokens"][0][option] ^= True
    changed = json.dumps(document).encode()
    verdict = finish(judge(read(data), read(changed)))
    assert_proved(verdict, HuggingFace(data), HuggingFace(changed))
    assert option in verdict.differences[0].message


def test_tokens_that_are_parts_of_characters_get_a_whole_text():
    data = without_added("gpt2")
    document = json.loads(data)
    vocab = document["model"]["vocab"]
    vocab["ñ"], vocab["ò"] = vocab["ò"], vocab["ñ"]  # the bytes F1 and F2
    changed = json.dumps(document).encode()
    assert_proved(finish(judge(read(data), read(changed))), HuggingFace(data), HuggingFace(changed))


def test_character_maps_are_compared_by_their_tables():
    documents = []
    for rule in ("nmt_nfkc", "nmt_nfkc_cf"):
        model = ModelProto.FromString(sentencepiece_model(normalization_rule_name=rule))
        table = base64.b64encode(model.normalizer_spec.precompiled_charsmap).decode()
        normaliser = {"type": "Precompiled", "precompiled_charsmap": table}
        documents.append(json.dumps(json.loads(without_added("gpt2")) | {"normalizer": normaliser}).encode())
    assert_proved(finish(judge(*map(read, documents))), *map(HuggingFace, documents))


def test_the_verdict_agrees_with_brute_force_on_small_lists_of_merges():
    chance = random.Random(0)
    texts = ["".join(letters).encode() for size in range(1, 6) for letters in product("abc", repeat=size)]
    rules = ["a+b", "b+c", "c+a", "a+a", "ab+c"]
    original = by_hand("abc", *rules)
    merges = original.model.merges
    outcomes = set()
    for order in [range(5), *(chance.sample(range(5), 5) for _ in range(12))]:
        reordered = merges.of(merges.pairs[list(order)], merges.results[list(order)])
        other = replace(original, model=replace(original.model, merges=reordered))
        one_ids, other_ids = (
            [ids.tolist() for ids in each.encode_each(texts, 5, False)] for each in (original, other)
        )
        outcome = finish(judge(original, other)).outcome
        assert (outcome == "different") == (one_ids != other_ids)
        outcomes.add(outcome)
    assert {"same", "different"} <= outcomes


@pytest.mark.parametrize("model", ["bpe", "wordpiece", "boundless"])
def test_the_last_merge_makes_a_difference(model):
    tokenizer = trained(sample_text("library")[:5000], model=model, merges=60).tokenizer
    witness = finish(judge(tokenizer, at_step(tokenizer, 59))).witness
    assert tuple(tokenizer.encode(witness.text, step=59)) == witness.second != witness.first


@pytest.mark.parametrize(("role", "outcome"), [("bos_token", "undecided"), ("pad_token", "same")])
def test_a_token_that_the_chat_template_takes_from_the_config_counts(tmp_path, role, outcome):
    from transformers import AutoTokenizer

    config = {
        "chat_template": "{{ bos_token }}{{ messages[0].content }}",
        "bos_token": "<s>",
        "pad_token": "<s>",
    }
    folders = {tmp_path / "one": config, tmp_path / "other": config | {role: "</s>"}}
    chats = []
    for folder, settings in folders.items():
        folder.mkdir()
        (folder / "tokenizer.json").write_bytes(family_json("llama3"))
        (folder / "tokenizer_config.json").write_text(json.dumps(settings))
        chat = AutoTokenizer.from_pretrained(folder).apply_chat_template([{"role": "user", "content": "a"}])
        chats.append(chat["input_ids"])
    one, other = map(bpe_explorer.load, folders)
    assert one.diff(other).verdict == outcome
    assert (chats[0] == chats[1]) == (outcome == "same")


def test_files_that_differ_in_truncation_are_not_called_the_same(tmp_path):
    document = json.loads(without_added("gpt2"))
    (tmp_path / "one.json").write_text(json.dumps(document))
    document["truncation"] = {"max_length": 8, "strategy": "LongestFirst", "stride": 0}
    (tmp_path / "other.json").write_text(json.dumps(document))
    diff = bpe_explorer.load(tmp_path / "one.json").diff(bpe_explorer.load(tmp_path / "other.json"))
    assert diff.verdict == "undecided" and "differ in truncation" in diff.differences[0].message


def test_a_difference_without_a_witness_is_undecided_until_a_text_shows_it(tmp_path):
    document = json.loads(without_added("gpt2"))
    (tmp_path / "one.json").write_text(json.dumps(document))
    document["normalizer"] = {"type": "Replace", "pattern": {"Regex": r"\d{3}:\d{3}:\d{3}"}, "content": "#"}
    (tmp_path / "other.json").write_text(json.dumps(document))
    one, other = (bpe_explorer.load(tmp_path / name) for name in ("one.json", "other.json"))
    diff = one.diff(other)
    assert (diff.verdict, diff.witness, diff.differences[0].stage) == ("undecided", None, "normaliser")
    diff = one.diff(other, texts=["word " * 2000 + "123:456:789 and so on"])
    assert (diff.verdict, diff.witness.text) == ("different", "123:456:789")
    assert pickle.loads(pickle.dumps(diff)) == diff
    with pytest.raises(TypeError, match="takes a Tokenizer"):
        one.diff("other.json")


def test_another_chat_template_is_never_the_same():
    tokenizer = five_words().tokenizer
    other = replace(tokenizer, details=Details(config={"chat_template": "{{ messages }}"}))
    verdict = finish(judge(tokenizer, other))
    assert verdict.outcome == "undecided" and not verdict.is_open_to_texts
    assert verdict.differences[0].message == "Only the second has a chat template."


def test_a_gguf_is_the_same_as_its_json(tmp_path):
    gguf = loaded(gguf_of(tmp_path / "small.gguf", "gpt2", "gpt-2"))
    assert finish(judge(gguf, read(without_added("gpt2")))).outcome == "same"


def test_gpt2_is_the_same_as_its_gguf_but_not_with_swapped_ids():
    data = published("gpt2/tokenizer.json").read_bytes()
    gpt2 = read(data)
    assert finish(judge(gpt2, loaded(published("gguf/gpt-2.gguf")))).outcome == "same"
    document = json.loads(data)
    vocab = document["model"]["vocab"]
    vocab["Ġthe"], vocab["Ġand"] = vocab["Ġand"], vocab["Ġthe"]
    witness = finish(judge(gpt2, read(document))).witness
    assert (witness.text, witness.first, witness.second) == (" the", (262,), (290,))


def test_the_references_agree_with_the_verdict_on_mistrals_two_files():
    model, document = published("mistral/tokenizer.model"), published("mistral/tokenizer.json")
    verdict = finish(judge(loaded(model), loaded(document)))
    references = SentencePiece(model.read_bytes()), HuggingFace(document.read_bytes())
    assert verdict.outcome != "same"  # The two libraries read "a</s>b" differently.
    if verdict.witness:
        assert_proved(verdict, *references)
    else:
        for text in probes.tricky_texts():
            assert references[0].encode(text) == references[1].encode(text), text


def aligned(text, *tokenizers):
    rows = [TokenizerRow("", tokenizer, tokenizer.last_step) for tokenizer in tokenizers]
    return finish(align(rows, text, specials=False))


def test_an_alignment_marks_equal_tokens_with_other_ids_in_related_tokenizers():
    one = by_hand("abc", "a+a", "b+b", "a+b", "c+c")
    swapped = by_hand("abc", "a+a", "b+b", "c+c", "a+b")
    alignment = aligned(b"cab", one, swapped, by_hand("abc"))
    assert [flags.tolist() for flags in alignment.other_ids] == [[False, True], [False, True], [False] * 3]
    assert not alignment.has_unrelated_ids


def test_an_alignment_marks_no_token_of_unrelated_tokenizers():
    alignment = aligned(b"cab", by_hand("abc", "a+a", "b+b", "a+b"), by_hand("abc", "a+b", "c+c", "b+c"))
    assert alignment.has_unrelated_ids and not any(flags.any() for flags in alignment.other_ids)


DIGITS = {"type": "Digits", "individual_digits": True}
SPACES = {"type": "WhitespaceSplit"}


def long_rule(ending):
    pattern = {"Regex": "abcde|" * 50 + ending}
    return {"type": "Split", "pattern": pattern, "behavior": "Isolated", "invert": False}


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ([], [DIGITS], "Only the second has: cut around a digit. Both have: cut by the gpt2 pattern."),
        ([DIGITS], [], "Only the first has: cut around a digit. Both have: cut by the gpt2 pattern."),
        ([DIGITS], [SPACES], "The first has: cut around a digit. In its place, the second has: "),
        ([DIGITS, SPACES], [SPACES, DIGITS], "Both have the same rules, but in another order."),
        (
            [long_rule("x ")],
            [long_rule("y")],
            "Two long rules start alike. The first goes on: “…abcde|abcde|x·”.",
        ),
    ],
)
def test_the_rules_are_lined_up_before_they_are_compared(first, second, message):
    def with_rules(rules):
        document = json.loads(without_added("gpt2"))
        stages = [*rules, document["pre_tokenizer"]]
        return read(document | {"pre_tokenizer": {"type": "Sequence", "pretokenizers": stages}})

    (difference,) = finish(differences_between(with_rules(first), with_rules(second)))
    assert difference.message.startswith(message)


def test_a_pattern_is_quoted_with_its_spaces_drawn():
    first = trained("a b", pattern="gpt2", merges=0).tokenizer
    second = trained("a b", pattern=r" ?\w+|\s+ ", merges=0).tokenizer
    (difference,) = finish(differences_between(first, second))
    assert difference.message.endswith(r"the second has: cut by the pattern “·?\w+|\s+·”.")


def test_a_witness_needs_special_tokens_only_if_ordinary_text_agrees():
    def headline(first, second):
        return str(headline_of(finish(judge(first, second))))

    first = trained("ab ab", merges=1, specials=("<a>",)).tokenizer
    second = trained("ab ab", merges=1, specials=("<b>",)).tokenizer
    assert "when special tokens are recognised. Ordinary text got the same ids in all " in headline(
        first, second
    )
    supplied = replace(first, details=Details(supplied_specials=frozenset({"<a>"})))
    assert "(we supplied the first's, as its file holds none)" in headline(supplied, second)
    with_template = replace(first, template=Template(before=(0,)))
    assert headline(first, with_template).endswith("is added. Without it, every text gets the same ids.")

    # Only a late round of the search finds the ordinary text that these two patterns cut differently.
    words = trained("a☃ a☃", pattern=r"\S+", merges=3, specials=("<a>",)).tokenizer
    apart = with_pattern(words, r"[^\s\p{So}]+")
    apart = replace(apart, pipeline=replace(apart.pipeline, added=()))
    assert not finish(judge(words, apart)).witness.specials


def test_llama_3s_ranks_differ_from_its_folder_only_in_what_we_supplied():
    verdict = finish(
        judge(loaded(published("llama3")), loaded(published("originals/llama3/tokenizer.model")))
    )
    assert "(we supplied the second's, as its file holds none). Ordinary text got" in str(
        headline_of(verdict)
    )
    messages = {difference.stage: difference.message for difference in verdict.differences}
    assert messages["added-tokens"].endswith("and not from its file.")
    assert messages["merges"].endswith("so it need not change any ids.")
