"""Files as their makers publish them, or as coursework saves them, and not as Hugging Face has them."""

import base64
import gzip
import json
import os
import shutil
from pathlib import Path

import pytest
import sentencepiece
import tiktoken_ext.openai_public
import tokenizers
from model_files import RANKS, RANKS_CONFIG, clip_file, nmt_codes, written
from references import Tiktoken, assert_same, generated_texts, training_lines
from support import PUBLISHED_PATTERNS, loaded, split

import bpe_explorer
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.kernels.scanner import COMPILED
from bpe_explorer.formats.published_ranks import encoding_named
from bpe_explorer.formats.reading import read_tokenizer
from bpe_explorer.formats.source import PatternNeeded, TokenizerSource
from bpe_explorer.project.files.opening import FileKind, kind_of, open_project

full_size = pytest.mark.skipif(not COMPILED, reason="full-size vocabularies need the compiled kernels")


def path_of(name):
    if not (folder := os.environ.get("BPE_EXPLORER_TOKENIZERS")):
        pytest.skip("set BPE_EXPLORER_TOKENIZERS to a folder of real tokenizers to run this")
    return Path(folder, name)


def notes_of(tokenizer):
    return " ".join(tokenizer.details.notes)


# Ranks.


@pytest.mark.parametrize("name", ["tokenizer.model", "tiktoken.model", "qwen.tiktoken"])
def test_a_config_beside_any_ranks_is_read(name, tmp_path):
    written(tmp_path, {name: RANKS, "tokenizer_config.json": RANKS_CONFIG})
    tokenizer = loaded(tmp_path, pattern="gpt2")
    assert tokenizer.encode("<a><b>", specials=True, template=True).tolist() == [300, 300, 301]
    assert tokenizer.encode("<a><b>").tolist() == [60, 97, 62, 301]
    assert tokenizer.details.config["chat_template"] == "{{ bos_token }}"


def test_what_ranks_cannot_use_is_named(tmp_path):
    config = {"added_tokens_decoder": {"5": {"content": "<a>"}}}
    path = written(
        tmp_path, {"a.tiktoken": RANKS, "a.tiktoken.json": {"a": 1}, "tokenizer_config.json": config}
    )
    tokenizer = loaded(path, pattern="cl100k_base")
    assert tokenizer.pipeline.only_pattern == "gpt4"
    taken = "ids of ordinary tokens to 1 added token, such as '<a>'"
    for note in ("not the ranks of cl100k_base", "not written for these ranks", taken):
        assert note in notes_of(tokenizer)


@pytest.mark.parametrize("ending", [b"", b"\n", b"\r\naGk= 257\r\n"])
def test_a_rank_may_have_an_empty_token(ending, tmp_path):
    tokenizer = loaded(written(tmp_path, {"a.tiktoken": RANKS + b"= 256" + ending}), pattern="gpt2")
    assert tokenizer.decode([104, 256, 105]) == b"hi"


@pytest.mark.parametrize(
    "name", ["r50k_base", "p50k_base", "p50k_edit", "cl100k_base", "o200k_base", "o200k_harmony"]
)
def test_openais_special_tokens_are_tiktokens(name, monkeypatch):
    monkeypatch.setattr(tiktoken_ext.openai_public, "load_tiktoken_bpe", lambda *_, **__: {})
    assert encoding_named(name).specials == getattr(tiktoken_ext.openai_public, name)()["special_tokens"]


@full_size
def test_harmony_is_chosen_by_its_name():
    tokenizer = loaded(path_of("o200k_base.tiktoken"), pattern="o200k_harmony")
    text = "<|start|>user<|reserved_200018|><|endofprompt|>"
    assert tokenizer.encode(text, specials=True).tolist() == [200006, 1428, 200018, 200018]


@full_size
def test_metas_llama3_needs_no_pattern_and_a_config_renames_its_tokens(tmp_path):
    alone = loaded(path_of("originals/llama3"))
    assert alone.encode("Hi<|eot_id|>", specials=True).tolist() == [13347, 128009]
    assert alone.encode("<|python_tag|>", specials=True, template=True).tolist() == [128000, 128010]
    shutil.copy(path_of("originals/llama3/tokenizer.model"), tmp_path)
    shutil.copy(path_of("llama3/tokenizer_config.json"), tmp_path)
    theirs = tokenizers.Tokenizer.from_file(str(path_of("llama3/tokenizer.json")))
    text = "Hi 12345<|python_tag|><|reserved_special_token_5|><|eot_id|>"
    ids = loaded(tmp_path).encode(text, specials=True).tolist()
    assert ids == theirs.encode(text, add_special_tokens=False).ids


@full_size
def test_openais_whisper_gives_tiktokens_ids():
    lines = map(bytes.split, path_of("originals/whisper/multilingual.tiktoken").read_bytes().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
    added = json.loads(path_of("whisper/tokenizer.json").read_bytes())["added_tokens"]
    specials = {token["content"].replace("nocaptions", "nospeech"): token["id"] for token in added}
    ours = loaded(path_of("originals/whisper"))
    assert {token.content: token.id for token in ours.pipeline.added} == specials
    assert_same(ours, Tiktoken(ranks, PUBLISHED_PATTERNS["gpt2"], specials), generated_texts(["<|en|>"], 50))


# CLIP.


@full_size
def test_openais_clip():
    tokenizer = loaded(path_of("originals/clip"))
    assert tokenizer.encode("A photo of a cat", template=True).tolist() == [
        49406,
        320,
        1125,
        539,
        320,
        2368,
        49407,
    ]
    assert (tokenizer.last_step, tokenizer.size) == (48_894, 49_408)
    assert "only the first 48,894 of its 262,144 merges" in notes_of(tokenizer)


@pytest.mark.parametrize("unpack", [bytes, gzip.decompress])
def test_clips_vocabulary_follows_from_its_merges(unpack, tmp_path):
    path = written(tmp_path, {"renamed": unpack(clip_file("c a\nca t</w>\n"))})
    # a is the 65th of the visible bytes, and 256 later it ends a word.
    assert loaded(path).encode("A cat", template=True).tolist() == [514, 64 + 256, 513, 515]
    assert "Is it cut short?" in notes_of(loaded(path))
    assert kind_of(path) is FileKind.TOKENIZER


def test_gzip_is_unpacked_and_a_corpus_stays_one(model_files, tmp_path):
    packed = gzip.compress(model_files["gpt2"].read_bytes())
    assert loaded(written(tmp_path, {"tokenizer.json.gz": packed})).size == loaded(model_files["gpt2"]).size
    with pytest.raises(UserError, match="gzip data is cut short"):
        loaded(written(tmp_path, {"tokenizer.json.gz": packed[:-20]}))
    assert kind_of(written(tmp_path, {"a.txt.gz": gzip.compress(b"Some text.\n")})) is FileKind.CORPUS


# Codes with counts.


def test_fastbpes_codes_are_subword_nmts_with_counts(model_files, tmp_path):
    assert split(loaded(written(tmp_path, {"codes": "h i</w> 9\n"})), "hi") == "hi</w>"
    counted = "".join(f"{line} 7\n" for line in nmt_codes().splitlines()[1:])
    tokenizer = loaded(path := written(tmp_path, {"bpe.40000": counted}))
    assert tokenizer.merges.tolist() == loaded(model_files["codes"]).merges.tolist()
    assert "a count after it" in notes_of(tokenizer)
    assert kind_of(path) is FileKind.TOKENIZER


# vocab.json.


@pytest.mark.parametrize(
    ("vocab", "merges", "note"),
    [
        ({"0": "h", "1": "i", "2": "hi"}, "h i", "reversed"),
        ({"0": "h", "1": "i", "2": "hi", "3": "7"}, "h i", "reversed"),
        ({"h": "0", "i": "1", "hi": "2"}, "h i", "in quotes"),
        ({"h": 0, "i": 1, "hi": 2}, "h i 9", "a count after it"),
    ],
)
@pytest.mark.parametrize("opened", ["vocab.json", "merges.txt", ""])
def test_a_vocabulary_as_coursework_saves_it(vocab, merges, note, opened, tmp_path):
    written(tmp_path, {"vocab.json": vocab, "merges.txt": merges})
    tokenizer = loaded(tmp_path / opened, pattern="gpt2")
    assert tokenizer.encode("hih").tolist() == [2, 0]
    assert note in notes_of(tokenizer)


@pytest.mark.parametrize(
    ("vocab", "cause"),
    [
        ({"h": "0", "i": 1, "hi": 2}, "the id '0' in quotes"),
        ({"0": [104], "1": [105]}, "reversed, from ids to tokens, and its tokens are not text"),
        ({"0": "\ufffd", "1": "\ufffd"}, "reversed, .* twice"),
        ({"h": "\x1b", "i": "b"}, "should map each token to its id"),
    ],
)
def test_a_vocabulary_that_cannot_be_read_says_why(vocab, cause, tmp_path):
    with pytest.raises(UserError, match=cause):
        loaded(written(tmp_path, {"vocab.json": vocab, "merges.txt": "h i"}), pattern="gpt2")


def test_numbered_texts_are_still_a_corpus(tmp_path):
    assert kind_of(written(tmp_path, {"rows.json": {"0": "One text.", "1": "Another."}})) is FileKind.CORPUS


def test_a_space_may_be_written_as_sentencepiece_writes_it(tmp_path):
    path = written(tmp_path, {"vocab.json": {"<unk>": 0, "▁": 1, "a": 2, "▁a": 3}, "merges.txt": "▁ a"})
    with pytest.raises(PatternNeeded, match=r"usual pattern .* is sentencepiece"):
        loaded(path)
    tokenizer = loaded(path, pattern="sentencepiece")
    assert tokenizer.encode("a a").tolist() == [3, 3]
    assert tokenizer.decode([3, 3]) == b"a a"


def as_in_an_older_project(path, pattern):
    source = finish(open_project(path, pattern)).source
    return finish(read_tokenizer(TokenizerSource(source.format, source.parts, source.pattern)))


def test_an_older_project_keeps_the_spaces_that_its_forks_depend_on(tmp_path):
    path = written(tmp_path, {"vocab.json": {"<unk>": 0, "▁": 1, "a": 2, "▁a": 3}, "merges.txt": "▁ a"})
    older = as_in_an_older_project(path, "sentencepiece")
    assert older.encode("a a").tolist() == [2, 2]
    assert "Open its vocab.json again" in notes_of(older)
    bpe_explorer.load(path, pattern="sentencepiece").save(tmp_path / "new.bpex")
    assert loaded(tmp_path / "new.bpex").encode("a a").tolist() == [3, 3]


@full_size
def test_an_older_project_keeps_the_free_ids_that_its_forks_depend_on():
    assert as_in_an_older_project(path_of("originals/llama3"), "llama3").size == 128_000


def test_such_a_pair_gives_the_ids_of_the_library_that_saved_it(tmp_path):
    theirs = tokenizers.SentencePieceBPETokenizer()
    theirs.train_from_iterator(
        [*map(str.strip, training_lines()[:60]), "Ġ"], vocab_size=400, show_progress=False
    )
    theirs.save_model(str(tmp_path))
    ours = loaded(tmp_path, pattern=" ?[^ ]+| ")
    for text in ("the sea", " the  sea ", "Ġ\nthe 12<unk>the"):
        assert ours.encode(text, specials=True).tolist() == theirs.encode(text).ids


@pytest.mark.parametrize("model_type", ["bpe", "unigram"])
def test_sentencepieces_listing_names_the_model_that_is_needed(model_type, tmp_path):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(training_lines()[:60]),
        model_prefix=str(tmp_path / "mine"),
        model_type=model_type,
        vocab_size=120,
        minloglevel=2,
    )
    with pytest.raises(UserError, match=r"SentencePiece's list of tokens.* mine\.model"):
        bpe_explorer.load(tmp_path / "mine.vocab")
    assert kind_of(tmp_path / "mine.vocab") is FileKind.TOKENIZER
    assert kind_of(written(tmp_path, {"counts.tsv": "<unk>\t0\nthe\t5\n"})) is FileKind.CORPUS
