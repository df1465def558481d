"""An extension that adds the corpus's characters to an alphabet with byte fallback."""

import pytest
from command_line import run_for_text
from references import HuggingFace, assert_same, family_json, generated_texts
from support import trained

import bpe_explorer
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.settings import Settings
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.files.opening import open_project
from bpe_explorer.project.files.saving import save
from bpe_explorer.project.forking import fork_jobs
from bpe_explorer.project.forking.extension import extend, extension_outcome

# ሰ and ላ occur 5 times, and ላ has the lower code. ም occurs 3 times, and ዓ once.
# The last two bytes are not UTF-8.
CORPUS = Corpus("new", text="ሰላም\nሰላም\nሰላም\tሰላ\tሰላ\nዓ".encode() + b"\xff\xff")


def english():
    return trained("low lower", "sentencepiece", merges=2)


def test_characters_come_first_by_their_counts_and_then_take_part_in_merges(tmp_path):
    old = english()
    size = old.tokenizer.size
    settings = Settings.of(merges=2)
    project = finish(extend(old, CORPUS, settings, add_characters=True))
    new_tokens = [project.tokenizer.token(token).text for token in range(size, project.tokenizer.size)]
    assert new_tokens == ["ላ", "ሰ", "ም", "ሰላ", "ሰላም"]
    assert project.stats.counts[-2:].tolist() == [5, 3]
    assert extension_outcome(old.tokenizer, project, settings)[0].startswith(
        "Added 3 characters and 2 merges"
    )
    assert project.tokenizer.encode("low\nዓ").tolist() == old.tokenizer.encode("low\nዓ").tolist()

    finish(save(project, tmp_path / "work.bpex"))
    again = finish(open_project(tmp_path / "work.bpex"))
    assert again.tokenizer.encode("ሰላምም").tolist() == [size + 4, size + 2]
    assert finish(fork_jobs.undo(again)).tokenizer.size == size


@pytest.mark.parametrize(("room", "tokens"), [(2, 5), (3, 3), (4, 2)])
def test_characters_count_towards_the_size(room, tokens):
    size = english().tokenizer.size + room
    project = finish(extend(english(), CORPUS, Settings.of(vocabulary_size=size), add_characters=True))
    assert project.tokenizer.size == size and len(project.tokenizer.encode("ሰላም")) == tokens


def test_it_is_off_by_default_and_the_warning_says_how_to_ask_for_it():
    old = english()
    settings = Settings.of(merges=1)
    project = finish(extend(old, Corpus("new", text="wool wool ሰላም ሰላም".encode()), settings))
    assert project.tokenizer.size == old.tokenizer.size + 1
    assert extension_outcome(old.tokenizer, project, settings, "ask")[1].endswith("characters to it, ask.")
    with pytest.raises(UserError, match=r"no new merges.*outside the alphabet.*characters to it, ask"):
        finish(extend(old, CORPUS, settings, how_to_add_characters="ask"))


@pytest.mark.parametrize("family", ["llama2", "mistral", "gemma"])
def test_hugging_face_gives_our_ids(family, tmp_path):
    (tmp_path / "in.json").write_bytes(family_json(family))
    old = finish(open_project(tmp_path / "in.json"))
    corpus = Corpus("new", text=" ሰላም ሰላም 𐌰𐌱 𐌰𐌱".encode())
    project = finish(extend(old, corpus, Settings.of(merges=9), add_characters=True))
    assert len(project.tokenizer.encode(" ሰላም 𐌰𐌱")) <= 3
    finish(save(project, tmp_path / "out.json"))
    theirs = HuggingFace((tmp_path / "out.json").read_bytes())
    assert_same(project.tokenizer, theirs, generated_texts(["ሰላም", " ሰ", "𐌰𐌱"]), decodes=False)
    assert project.tokenizer.decode(theirs.encode("a ሰላም 𐌰")).decode() == "a ሰላም 𐌰"


@pytest.mark.parametrize(("preset", "reason"), [("gpt2", "is byte-level"), ("classic", "this one has none")])
def test_an_alphabet_without_byte_fallback_is_refused(preset, reason):
    with pytest.raises(UserError, match=reason):
        finish(extend(trained("low low", preset), CORPUS, Settings.of(merges=1), add_characters=True))


def test_the_command_and_the_library_agree(tmp_path):
    (corpus := tmp_path / "new.txt").write_text("wool wool ሰላም ሰላም", "utf-8")
    finish(save(english(), old := tmp_path / "old.bpex"))

    def train(*options):
        return run_for_text("train", corpus, "-o", tmp_path / "new.bpex", *options, "--merges", "9")

    assert "give --add-characters." in train("--extend", old).stderr
    refused = train("--add-characters")
    assert refused.returncode == 2 and "is for --extend" in refused.stderr
    assert train("--extend", old, "--add-characters").returncode == 0

    assert "give add_characters=True." in bpe_explorer.load(old).extend(corpus, merges=9).notes[-1]
    extended = bpe_explorer.load(old).extend(corpus, merges=9, add_characters=True)
    assert [token.text for token in extended.split(" ሰላም")] == [" ሰላም"]
    assert extended.merges == bpe_explorer.load(tmp_path / "new.bpex").merges
    with pytest.raises(UserError, match="either merges, or vocab_size"):
        extended.extend(corpus)
