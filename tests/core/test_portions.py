"""A long text goes through the pipeline in portions, which must give just what the whole text gives."""

import json
import random

import numpy as np
import pytest
from references import ADDED, FAMILIES, HuggingFace, family_json, generated_texts, read
from support import set_stride

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.encoding.sections import sections_in_strides
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.pipeline.portions import prepared_portions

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
    whole = finish(tokenizer.trace(text, specials=True)).spans_at(tokenizer.last_step)
    set_stride(monkeypatch, 16)
    portions = list(tokenizer.encode_in_portions(text, tokenizer.last_step, specials=True))
    assert len(portions) > 5
    columns = np.hstack([[placed.ids, placed.starts, placed.ends] for placed in portions])
    assert columns.tolist() == np.array(whole).tolist()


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
