"""A long text goes through the pipeline in portions, which must give just what the whole text gives."""

import json
import random

import numpy as np
import pytest
import sentencepiece
from references import ADDED, FAMILIES, HuggingFace, family_json, generated_texts, read, sentencepiece_model
from support import set_stride

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.encoding.sections import sections_in_strides
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.pipeline.portions import prepared_portions
from bpe_explorer.formats import table

STRAY_BYTES = [b"\xff", b"\x80", b"\xe2\x96", b"\xf0\x9f\xa6"]


def long_text():
    """Return odd characters, words and added tokens, in a seeded mixture."""
    *texts, _all_of_them, lines = generated_texts(token.content for token in ADDED)
    return "".join(texts)[:400] + lines[:200]


def with_stray_bytes(text):
    chance = random.Random(0)
    data = bytearray(text.encode())
    for stray in 3 * STRAY_BYTES:
        place = chance.randrange(len(data))
        data[place:place] = stray
    return bytes(data)


def assert_portions_equal_the_trace(tokenizer, text, monkeypatch):
    """Return the number of portions."""
    whole = finish(tokenizer.trace(text, specials=True)).spans_at(tokenizer.last_step)
    set_stride(monkeypatch, 16)
    portions = list(tokenizer.encode_in_portions(text, tokenizer.last_step, specials=True))
    columns = np.hstack([[placed.ids, placed.starts, placed.ends] for placed in portions])
    assert columns.tolist() == np.array(whole).tolist()
    return len(portions)


@pytest.mark.parametrize("specials", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
def test_portions_give_the_ids_of_hugging_face(family, specials, monkeypatch):
    tokenizer = read(family_json(family))
    text = long_text()
    expected = HuggingFace(family_json(family)).encode(text, specials)
    set_stride(monkeypatch, 16)
    assert tokenizer.encode(text, specials=specials).tolist() == expected


@pytest.mark.parametrize("family", FAMILIES)
def test_portions_give_the_tokens_and_offsets_of_the_whole_trace(family, monkeypatch):
    tokenizer = read(family_json(family))
    text = with_stray_bytes(long_text())
    assert assert_portions_equal_the_trace(tokenizer, text, monkeypatch) > 5


@pytest.mark.parametrize("model_type", ["bpe", "unigram"])
def test_a_marker_in_place_of_leading_spaces_starts_where_it_does_in_the_trace(model_type, monkeypatch):
    tokenizer = read(sentencepiece_model(model_type=model_type), table.SENTENCEPIECE)
    assert_portions_equal_the_trace(tokenizer, b"   the sea</s>  the sea", monkeypatch)


def test_an_added_token_that_holds_the_marker_starts_after_the_removed_spaces(monkeypatch):
    document = json.loads(family_json("llama2"))
    strip = {"type": "Strip", "strip_left": True, "strip_right": True}
    document["normalizer"]["normalizers"].insert(0, strip)
    assert_portions_equal_the_trace(read(document), b"   Sea", monkeypatch)


@pytest.mark.parametrize("options", [{}, {"byte_fallback": True}])
def test_one_piece_that_cannot_be_cut_still_gives_its_tokens_in_portions(options, monkeypatch):
    model = sentencepiece_model(**options)
    tokenizer = read(model, table.SENTENCEPIECE)
    text = long_text().replace("<", "")  # so that no special token cuts it
    # The stray bytes make one unknown character that is far longer than any token.
    data = with_stray_bytes(text) + b"\x80" * 300 + b" the sea"
    assert assert_portions_equal_the_trace(tokenizer, data, monkeypatch) > 5
    portions = tokenizer.encode_in_portions(text.encode(), tokenizer.last_step, specials=False)
    ids = np.concatenate([placed.ids for placed in portions])
    assert ids.tolist() == sentencepiece.SentencePieceProcessor(model_proto=model).encode(text)


@pytest.mark.parametrize(("family", "is_divided"), [("bert", True), ("t5", True), ("falcon", False)])
def test_words_go_on_in_portions_unless_a_regular_expression_awaits_them(family, is_divided, monkeypatch):
    pipeline = read(family_json(family)).pipeline
    set_stride(monkeypatch, 16)
    results = prepared_portions(pipeline, b"to be, or not " * 10, specials=False)
    portions = [each for each in results if isinstance(each, Pieces)]
    assert (len(portions) > 1) == is_divided


@pytest.mark.parametrize("stride", [1, 2, 3, 5, 16, 100])
def test_a_long_piece_has_the_same_sections_whatever_the_stride(stride, monkeypatch):
    model = read(family_json("llama2")).model
    data = with_stray_bytes(long_text().replace(" ", "▁") + "▁the" * 20)
    whole = model.sections(data, np.array([0]), np.array([len(data)]))
    set_stride(monkeypatch, stride)
    batches = list(sections_in_strides(model, data, 0, len(data)))
    assert len(batches) > 1
    assert np.hstack(batches).tolist() == np.array(whole).tolist()


def test_the_growth_of_all_the_portions_together_is_limited(monkeypatch):
    document = json.loads(family_json("gemma"))
    document["normalizer"] = {"type": "Replace", "pattern": {"String": "a"}, "content": "a" * 100}
    tokenizer = read(document)
    set_stride(monkeypatch, 256)
    with pytest.raises(UserError, match="over 64 times as long"):
        tokenizer.encode(("a" * 100 + "s>") * 100)
