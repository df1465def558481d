"""Exports with a pattern of the user's own, judged by tiktoken and tokenizers."""

import base64
import json

import pytest
import tiktoken
import tokenizers
from command_line import run_for_text
from support import loaded

import bpe_explorer
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.pipeline.patterns import ALTERNATIVES

SENTENCE = "Hello, world! It costs $3.50... or 1234567 € (中文, नमस्ते) 🦊\n\n  -- ok?"
TEXTS = [SENTENCE, "", ",", "a", " ", "...a...", "x\u200b\u200by", "ǅ ǅa"]
UNCHECKED = (
    "runs this pattern in another regex engine, which we cannot check. "
    "Try it there on your own text, as nested repeats can make that engine give up."
)


def trained_with(pattern):
    return bpe_explorer.train(text=SENTENCE * 3, pattern=pattern, merges=40)


def exported_pattern(path):
    return json.loads(path.with_suffix(".tiktoken.json").read_bytes())["pat_str"]


def in_tiktoken(path, pattern):
    lines = [line.split() for line in path.read_bytes().splitlines()]
    ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
    return tiktoken.Encoding("own", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})


@pytest.mark.parametrize(
    "pattern",
    [
        r" ?(?>[\p{L}\p{M}]+)|\d{1,3}?|\s+",
        r"(?i)[a-z]+",
        r"\d{3}|\D+",  # It skips digits only if fewer than three are left.
        r"[^\p{Lt}]+",  # It skips only a few rare letters.
        r"(?P<word>\w+)(?=\s)",
    ],
)
def test_tiktoken_keeps_the_text_that_the_pattern_skips(pattern, tmp_path):
    ours = trained_with(pattern)
    path = tmp_path / "own.tiktoken"
    remarks = ours.save(path)
    assert remarks[0] == f"tiktoken {UNCHECKED}" and "one more alternative" in remarks[1]
    expected = [list(ours.encode(text)) for text in TEXTS]
    assert [in_tiktoken(path, exported_pattern(path)).encode(text) for text in TEXTS] == expected
    assert [in_tiktoken(path, pattern).encode(text) for text in TEXTS] != expected
    assert loaded(path).pipeline.only_pattern == pattern


@pytest.mark.parametrize("pattern", [r" ?\w+|\W", r"\p{L}+|\p{N}{1,2}|[^\p{L}\p{N}]+", r"(.)\1*|\n"])
def test_a_pattern_that_matches_everything_is_exported_as_it_is(pattern, tmp_path):
    ours = trained_with(pattern)
    path = tmp_path / "own.tiktoken"
    assert "one more alternative" not in " ".join(ours.save(path))
    assert exported_pattern(path) == pattern
    for text in TEXTS:
        assert in_tiktoken(path, pattern).encode(text) == list(ours.encode(text))


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        (r" ?\w*|\W", "an empty match in the text “,”"),
        (r"\S+|\s*", "an empty match in an empty text"),
        (r"(?=1)|[\s\S]", "an empty match in the text “1”"),
        (r"(\w)\1*", "drops what the pattern does not match, as in the text “·”"),
        (r"(?x) \w+  # words", "drops what the pattern does not match"),
    ],
)
def test_a_pattern_that_tiktoken_cannot_be_given_is_refused(pattern, cause, tmp_path):
    with pytest.raises(UserError, match=cause):
        trained_with(pattern).save(tmp_path / "own.tiktoken")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["own.json", "folder"])
@pytest.mark.parametrize("pattern", [r"\p{L}+|\s+", r"\w*|\W", r"\S+|\s*"])
def test_hugging_face_needs_no_help_with_skipped_text_or_harmless_empty_matches(pattern, name, tmp_path):
    ours = trained_with(pattern)
    path = tmp_path / name
    assert ours.save(path) == (f"Hugging Face {UNCHECKED}",)
    theirs = tokenizers.Tokenizer.from_file(str(path / "tokenizer.json" if path.is_dir() else path))
    for text in TEXTS:
        assert theirs.encode(text).ids == list(ours.encode(text))


def test_empty_matches_that_change_ids_in_hugging_face_are_refused(tmp_path):
    ours = trained_with(r"\w*|\W+")
    with pytest.raises(UserError, match="the pattern can match empty text, and it would give other ids"):
        ours.save(tmp_path / "own.json")

    # With no merges the cuts cannot matter, though tokenizers does make others.
    assert "changed no ids" in ours.save(tmp_path / "own.json", step=0)[1]
    theirs = tokenizers.Tokenizer.from_file(str(tmp_path / "own.json"))
    assert [piece for piece, _ in theirs.pre_tokenizer.pre_tokenize_str("...")] == [".", ".", "."]
    assert theirs.encode(SENTENCE).ids == list(ours.encode(SENTENCE, step=0))


@pytest.mark.parametrize("pattern", ALTERNATIVES)
def test_a_named_pattern_is_exact_in_both_libraries(pattern, tmp_path):
    ours = trained_with(pattern)
    path = tmp_path / "named.tiktoken"
    assert UNCHECKED not in " ".join(ours.save(path) + ours.save(tmp_path / "named.json"))
    by_ranks = in_tiktoken(path, exported_pattern(path))
    by_json = tokenizers.Tokenizer.from_file(str(tmp_path / "named.json"))
    for text in TEXTS:
        assert by_ranks.encode(text) == by_json.encode(text).ids == list(ours.encode(text))


def test_only_a_pattern_that_is_new_to_the_library_gets_a_remark(tmp_path):
    assert trained_with(r"(\w+\s?)+$|.").save(tmp_path / "own.json") == (f"Hugging Face {UNCHECKED}",)
    trained_with(r"\w+").save(tmp_path / "words.json")
    assert bpe_explorer.load(tmp_path / "words.json").save(tmp_path / "again.json") == ()


def test_train_tells_even_a_script_that_the_pattern_is_not_checked(tmp_path):
    (tmp_path / "a.txt").write_text(SENTENCE, "utf-8")
    result = run_for_text("train", "a.txt", "-o", "a.json", "--pattern", r"\w+", folder=tmp_path)
    assert result.returncode == 0 and UNCHECKED in result.stderr
