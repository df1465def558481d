"""The same merges and ids as the libraries that people use, on the samples and on full-size corpora."""

import io
import json

import pytest
import regex
import tiktoken
import tokenizers
from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import learn_bpe
from support import PUBLISHED_PATTERNS, history, sample_text, trained
from tiktoken.load import load_tiktoken_bpe

from bpe_explorer.core.base.job import finish
from bpe_explorer.formats.hugging_face.writing import write_tokenizer_json
from bpe_explorer.project.files.saving import save


def assert_equals_hugging_face(text, preset, size, specials=()):
    reference = tokenizers.Tokenizer(tokenizers.models.BPE())
    reference.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=size,
        min_frequency=2,
        special_tokens=list(specials),
        initial_alphabet=tokenizers.pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    pieces = regex.findall(PUBLISHED_PATTERNS[preset], text)
    reference.train_from_iterator((pieces[at : at + 1000] for at in range(0, len(pieces), 1000)), trainer)
    expected = json.loads(reference.to_str())["model"]

    ours = trained(text, preset, vocabulary_size=size, specials=specials).tokenizer
    exported = finish(write_tokenizer_json(ours)).decode()
    model = json.loads(exported)["model"]
    assert len(model["vocab"]) == size
    assert model["merges"] == expected["merges"]
    assert model["vocab"] == expected["vocab"]
    spread = "".join(text[at : at + 50_000] for at in range(0, len(text), 1_000_000))
    assert tokenizers.Tokenizer.from_str(exported).encode(spread).ids == ours.encode(spread).tolist()


def assert_equals_subword_nmt(text, merges):
    codes = io.StringIO()
    learn_bpe(io.StringIO(text), codes, merges)
    project = trained(text, "subword-nmt", merges=merges)
    tokenizer = project.tokenizer
    ours = [" ".join(tokenizer.token(part).text for part in pair) for pair in tokenizer.merges]
    assert len(history(project)) == merges
    assert ours == codes.getvalue().split("\n")[1:-1]
    line = " ".join(text[:15_000].split())
    tokens = map(tokenizer.token, tokenizer.encode(line))
    assert " ".join(token.data.decode() + "@@" * (not token.ends_word) for token in tokens) == BPE(
        codes
    ).segment(line)


@pytest.mark.parametrize("preset", PUBLISHED_PATTERNS)
def test_merges_and_ids_equal_hugging_faces(preset):
    assert_equals_hugging_face(sample_text(), preset, 2000, ("<|endoftext|>",))


def test_merges_and_ids_equal_hugging_faces_at_full_size(real_corpus):
    assert_equals_hugging_face(real_corpus, "gpt2", 32768)


def test_codes_equal_subword_nmts():
    assert_equals_subword_nmt(sample_text().replace("Ch", "\t\xa0"), 1500)


def test_codes_equal_subword_nmts_on_real_text(real_corpus):
    # subword-nmt takes whitespace inside a word for a symbol's edge as it merges, and so miscounts.
    assert_equals_subword_nmt(regex.sub(r"[^\S\n]", " ", real_corpus[2_000_000:3_000_000]), 3000)


@pytest.mark.parametrize("preset", PUBLISHED_PATTERNS)
def test_tiktoken_loads_the_ranks_and_gives_our_ids(preset, tmp_path, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    project = trained(sample_text("library", "languages"), preset, merges=700, specials=("<s>",))
    finish(save(project, tmp_path / "ours.tiktoken"))
    ranks = load_tiktoken_bpe(str(tmp_path / "ours.tiktoken"))
    reference = tiktoken.Encoding(
        "ours", pat_str=PUBLISHED_PATTERNS[preset], mergeable_ranks=ranks, special_tokens={}
    )
    assert reference.encode(sample_text()) == project.tokenizer.encode(sample_text()).tolist()
