"""The formats that hold ranks or scores, and no merges."""

import base64
import json
from pathlib import Path

import mistral_common
import pytest
from hypothesis import given
from hypothesis import strategies as st
from model_files import AS_LLAMA2
from references import (
    SentencePiece,
    Tekken,
    Tiktoken,
    assert_same,
    generated_texts,
    read,
    sentencepiece_model,
)
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from support import PUBLISHED_PATTERNS, loaded, sample_text, trained

import bpe_explorer
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.kernels.scanner import COMPILED
from bpe_explorer.formats import table
from bpe_explorer.formats.source import PatternNeeded

BYTES = [bytes([byte]) for byte in range(256)]
tokens_in_any_order = st.lists(st.text("ab", min_size=2, max_size=5), max_size=20, unique=True)


def ranks_file(ranks):
    return b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for token, rank in ranks.items())


@given(tokens=tokens_in_any_order, text=st.text("ab ", max_size=40))
def test_recovered_merges_give_tiktokens_ids_whatever_the_ranks(tokens, text):
    ranks = {token: 2 * rank for rank, token in enumerate([*BYTES, *map(str.encode, tokens)])}
    ours = read(ranks_file(ranks), table.TIKTOKEN, r"\S+|\s")
    assert_same(ours, Tiktoken(ranks, r"\S+|\s", {}), [text, *tokens])


@given(tokens=tokens_in_any_order, text=st.text("abz", max_size=60), data=st.data())
def test_recovered_merges_give_sentencepieces_ids_with_equal_scores_too(tokens, text, data):
    proto = ModelProto(trainer_spec={"model_type": "BPE"}, normalizer_spec={"add_dummy_prefix": False})
    proto.pieces.add(piece="<unk>", type="UNKNOWN")
    for token in ("a", "b", *tokens):
        proto.pieces.add(piece=token, score=-data.draw(st.integers(1, 4)))
    model = proto.SerializeToString()
    assert_same(read(model, table.SENTENCEPIECE), SentencePiece(model), [text])


def test_the_merges_recovered_from_ranks_are_those_that_were_trained():
    original = trained(sample_text(), "gpt4", merges=600).tokenizer
    ranks = {token: rank for rank, token in enumerate(original.vocabulary.tokens)}
    assert read(ranks_file(ranks), table.TIKTOKEN, "gpt4").merges.tolist() == original.merges.tolist()


def test_ranks_that_are_not_published_need_their_pattern(tmp_path):
    ranks = {token: rank for rank, token in enumerate([*BYTES, b"12", b"123", b"1234"])}
    (path := tmp_path / "tokenizer.model").write_bytes(ranks_file(ranks))
    with pytest.raises(PatternNeeded, match="holds no pattern"):
        bpe_explorer.load(path)
    assert bpe_explorer.load(path, pattern="gpt2").encode("1234").tolist() == [258]
    assert bpe_explorer.load(path, pattern=PUBLISHED_PATTERNS["gpt4"]).encode("1234").tolist() == [257, 52]


DEFINED = {"user_defined_symbols": "<sep>,ing,ﬁ,▁the", "control_symbols": "<ctl>"}


@pytest.mark.parametrize(
    "options",
    [
        {},
        DEFINED,
        {"byte_fallback": True, "normalization_rule_name": "nmt_nfkc_cf", "remove_extra_whitespaces": False},
        {"model_type": "bpe", "character_coverage": 0.98},
        {"model_type": "bpe", "treat_whitespace_as_suffix": True},
        {"model_type": "bpe", "split_by_whitespace": False, "normalization_rule_name": "identity"},
        {"model_type": "bpe", **DEFINED},
        AS_LLAMA2,
        AS_LLAMA2 | DEFINED | {"add_dummy_prefix": False},
    ],
    ids=lambda options: "-".join(options) or "default",
)
def test_ids_and_decoded_text_equal_sentencepieces(options):
    model = sentencepiece_model(**options)
    ours, theirs = read(model, table.SENTENCEPIECE), SentencePiece(model)
    assert_same(ours, theirs, generated_texts(["<sep>", "<ctl>", "<s>"]))
    assert ours.decode([1, 0, 400, 2]).decode() == theirs.decode([1, 0, 400, 2])
    assert ours.encode("a", template=True).tolist() == theirs.encode("a", add_bos=True)


def test_a_sentencepiece_model_of_words_is_refused_by_name():
    with pytest.raises(UserError, match="model type word"):
        read(sentencepiece_model(model_type="word"), table.SENTENCEPIECE)


@pytest.mark.skipif(not COMPILED, reason="full-size vocabularies need the compiled kernels")
@pytest.mark.parametrize("name", ["tekken_240911.json", "mistral_instruct_tokenizer_241114.model.v7"])
def test_the_tokenizers_that_mistral_ships(name):
    path = Path(mistral_common.__file__).parent / "data" / name
    ours = loaded(path)
    if "tekken" not in name:
        assert_same(ours, SentencePiece(path.read_bytes()))
        return
    theirs = Tekken(path)
    assert_same(ours, theirs)
    assert [ours.token(token).text for token in range(1000)] == theirs.tokenizer.vocab()[:1000]
    assert ours.size == theirs.tokenizer.n_words


def test_a_later_tekken_file_lists_its_special_tokens():
    vocab = [
        {"rank": rank, "token_bytes": base64.b64encode(token).decode()}
        for rank, token in enumerate([*BYTES, b"ab", b"abab"])
    ]
    config = {"pattern": r"\w+", "default_vocab_size": 260, "default_num_special_tokens": 3}
    specials = [{"rank": 0, "token_str": "<unk>"}, {"rank": 1, "token_str": "[THINK]"}]
    ours = read(
        json.dumps({"config": config, "vocab": vocab, "special_tokens": specials}).encode(),
        table.TEKKEN,
    )
    assert ours.encode("abab[THINK]<SPECIAL_2>", specials=True).tolist() == [259, 259, 1, 2]
