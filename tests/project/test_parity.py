"""Parity-aware BPE: its trainer, and how the rest of the program treats its tokenizers."""

import csv
import gzip
import io
import json
import pickle
import zipfile
from itertools import islice

import numpy as np
import pytest
from command_line import output_of
from hypothesis import given
from hypothesis import strategies as st
from parity_peer import (
    follow_up_to_ties,
    held_out_ratio,
    parallel_folder,
    peer_trained,
    split_parallel_folder,
)
from support import history, lines_of, small_corpus
from tokenizers import Tokenizer as PeerTokenizer

import bpe_explorer
from bpe_explorer.analysis.corpus_replay import replay_corpus
from bpe_explorer.analysis.quiz.next_merge import ask_for_merge
from bpe_explorer.analysis.step.report import report_on_step
from bpe_explorer.cli.run import run_command
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.base.piece_counts import Language, PieceCounter, PieceCounts
from bpe_explorer.core.reference.plain_parity import learn_parity_merges
from bpe_explorer.core.settings import Settings, Ties
from bpe_explorer.core.tokens.forms import Rule
from bpe_explorer.core.training.bpe import train_bpe
from bpe_explorer.core.training.loop_setup import tie_spelling
from bpe_explorer.corpus.corpus import Corpus, CorpusSource
from bpe_explorer.corpus.languages import language_names
from bpe_explorer.lessons.worksheet.rounds import training_for_worksheet
from bpe_explorer.project.bpex.project_file import read_project, write_project
from bpe_explorer.project.checking.check import training_to_check_by
from bpe_explorer.project.forking import fork_jobs
from bpe_explorer.project.repeating import repeat_of
from bpe_explorer.project.resource_folder import RESOURCES
from bpe_explorer.project.training import train_project

# Plain BPE would begin with a + b. With its line end, Small's parallel text takes 7 tokens and Big's 5.
CORPORA = {"Big": lines_of({"ab": 50, "cd": 20, "xy": 1}), "Small": lines_of({"xyz": 3, "xy": 2, "cd": 2})}
PARALLELS = {"Big": "abcd\n", "Small": "xyzxyz\n"}


@pytest.fixture
def files(tmp_path):
    """The two corpora's paths, and those of their parallel texts."""
    for name in CORPORA:
        (tmp_path / f"{name}.txt").write_text(CORPORA[name], "utf-8")
        (tmp_path / f"{name}.dev").write_text(PARALLELS[name], "utf-8")
    return [tmp_path / f"{name}.txt" for name in CORPORA], [tmp_path / f"{name}.dev" for name in CORPORA]


def fair(corpora, parallels, preset="gpt2", **settings):
    corpus = Corpus.of_files(corpora).with_parallel_texts(parallels)
    return finish(train_project(corpus, Settings.of(preset, **settings)))


def choices(project):
    parity = project.training.parity
    return [(pair, parity.chooser_name_at(step)) for step, (pair, *_) in enumerate(history(project), 1)]


def saved(project):
    stream = io.BytesIO()
    finish(write_project(project, stream))
    return stream


def test_the_costliest_language_chooses(files):
    project = fair(*files)
    # At step 2 both cost 5, and Big is first.
    assert choices(project) == [("x+y", "Small"), ("a+b", "Big"), ("xy+z", "Small"), ("c+d", "Big")]
    assert project.training.parity.costs.tolist() == [[5, 7], [5, 5], [4, 5], [4, 3], [3, 3]]
    assert project.training.counts.tolist() == [6, 50, 3, 22]
    assert fair(*files, min_count=21).training.outcome.endswith("none left occurs 21 times in one language.")


def counts_of(words):
    counter = PieceCounter()
    counter.add(*Packed.of([word.encode() for word in words]).spans)
    return counter.result()


@given(
    st.lists(st.tuples(small_corpus, small_corpus), min_size=2, max_size=4),
    st.sampled_from(["gpt2", "classic", "subword-nmt"]),
    st.sampled_from(list(Ties)),
    st.integers(1, 3),
)
def test_training_equals_its_plain_twin(texts, preset, ties, min_count):
    # The last word gives the first corpus every letter, so that no parallel text has an unknown one.
    corpora = [corpus.split() for corpus, _ in texts]
    corpora[0].append("ab<é1")
    languages = tuple(
        Language("", counts_of(corpus), counts_of(parallel.split()))
        for corpus, (_, parallel) in zip(corpora, texts, strict=True)
    )
    whole = counts_of([word for corpus in corpora for word in corpus])
    settings = Settings.of(preset, ties=ties, min_count=min_count, merges=25)
    training = finish(train_bpe(PieceCounts(whole.pieces, whole.counts, languages=languages), settings))

    alphabet = training.recipe.alphabet

    def words_of(pieces):
        spelled = alphabet.speller.spell(*pieces.pieces.spans)
        words = np.split(spelled.symbols, spelled.bounds[1:-1])
        return dict(zip((tuple(word.tolist()) for word in words), pieces.counts.tolist(), strict=True))

    spellings = list(map(tie_spelling, alphabet.vocabulary.tokens, alphabet.vocabulary.ends_word))
    own = [words_of(language.pieces) for language in languages]
    parallels = [words_of(language.parallel) for language in languages]
    expected = list(islice(learn_parity_merges(own, parallels, spellings, ties, min_count), 25))
    parity = training.parity
    pairs = map(tuple, training.tokenizer.merges.tolist())
    assert (
        list(zip(pairs, parity.choosers, training.tied, parity.costs[1:].tolist(), strict=True)) == expected
    )
    encoded = finish(training.tokenizer.model.history(whole))
    assert training.totals[-1] == encoded.tokens[-1]


def test_the_merges_of_tokenizers_are_ours_up_to_ties():
    names = ["English", "Russian", "Hindi"]
    corpora = [RESOURCES / "lessons" / "fairness" / f"{name}.txt" for name in names]
    parallels = [RESOURCES / "parallel" / f"{name}.txt" for name in names]
    project = fair(corpora, parallels, "gpt4o", merges=300)
    assert follow_up_to_ties(project, peer_trained(corpora, parallels, 300)) == 300


@pytest.mark.skipif(not parallel_folder(), reason="BPE_EXPLORER_PARALLEL is not set")
def test_on_real_translations_it_is_as_fair_as_tokenizers(tmp_path):
    names = ["English", "German", "Russian", "Arabic", "Hindi", "Chinese"]
    corpora, parallels, held_out = split_parallel_folder(tmp_path, names)
    project = fair(corpora, parallels, "gpt4o", merges=4000)
    peer = peer_trained(corpora, parallels, 4000)
    plain = finish(train_project(Corpus.of_files(corpora), project.training.settings))
    ours = held_out_ratio(project.tokenizer.encode, held_out)
    assert ours <= held_out_ratio(lambda text: peer.encode(text).ids, held_out) + 0.02
    assert ours < held_out_ratio(plain.tokenizer.encode, held_out) - 0.1
    assert follow_up_to_ties(project, peer) == 4000


def test_parallel_files_of_unequal_length_are_refused(files):
    corpora, parallels = files
    parallels[1].write_text("xyz\n\nxyz\n")
    with pytest.raises(UserError, match=r"Small.dev has 2 lines of text and .*Big.dev has 1\. Parallel"):
        fair(corpora, parallels)


def test_a_parallel_text_may_be_saved_in_any_way(files):
    corpora, parallels = files
    expected = fair(corpora, parallels).training.parity.costs.tolist()
    parallels[0].write_bytes(gzip.compress(b"\xef\xbb\xbfabcd\r\n"))
    parallels[1].write_bytes("xyzxyz\r\n".encode("utf-16"))
    assert fair(corpora, parallels).training.parity.costs.tolist() == expected


def test_what_cannot_be_parity_aware_is_refused(files, tmp_path):
    corpora, parallels = files
    for reason, arguments in {
        "1 parallel text for 2 sources": {"files": corpora, "parity": parallels[:1]},
        "two or more languages": {"files": corpora[:1], "parity": parallels[:1]},
        "Only BPE can be": {"files": corpora, "parity": parallels, "model": "wordpiece"},
        "does not exist": {"files": corpora, "parity": [parallels[0], tmp_path / "none"]},
        "is a folder": {"files": corpora, "parity": [parallels[0], tmp_path]},
        "standard input": {"files": corpora, "parity": [parallels[0], "-"]},
    }.items():
        with pytest.raises(UserError, match=reason):
            bpe_explorer.train(**arguments)
    with pytest.raises(UserError, match="SuperBPE cannot"):
        fair(*files, super_from=1)
    for refusing in (training_to_check_by, training_for_worksheet):
        with pytest.raises(UserError, match="without the parallel texts"):
            refusing(fair(*files))


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ("a/Hindi.txt.gz a/Thai.txt", "Hindi Thai"),
        ("hi/train.txt th/train.txt", "hi th"),
        ("a/train.hi a/train.th", "train.hi train.th"),
    ],
)
def test_languages_are_named_after_their_sources(tmp_path, paths, names):
    assert language_names([CorpusSource(tmp_path / path) for path in paths.split()]) == names.split()


def test_it_obeys_the_limits_on_tokens(files):
    project = fair(*files, max_token_bytes=2)
    assert choices(project) == [("x+y", "Small"), ("a+b", "Big"), ("c+d", "Small")]
    assert "none that the rules allow occurs twice in one language" in project.training.outcome


def test_why_blames_a_rule_only_if_a_language_passed_the_pair_over(files):
    corpora, parallels = files

    def reason(merges):
        tokenizer = bpe_explorer.train(
            corpora, parity=parallels, preset="gpt2", max_token_bytes=2, merges=merges
        )
        return tokenizer.explain("xyz").boundaries[0].reason

    assert reason(2) == "not-chosen"  # Small has had no turn since it made xy.
    assert reason(9) == "forbidden"


def test_it_keeps_characters_whole_under_that_rule():
    corpora = [RESOURCES / "lessons" / "fairness" / f"{name}.txt" for name in ("Russian", "Hindi")]
    parallels = [RESOURCES / "parallel" / corpus.name for corpus in corpora]

    def has_broken_token(**rules):
        merges = bpe_explorer.train(corpora, parity=parallels, merges=60, **rules).merges
        # The first two bytes of a Hindi letter are the only start of a character that takes a merge.
        tokens = {merge.token.data for merge in merges} - {b"\xe0\xa4", b"\xe0\xa5"}
        return any("\ufffd" in token.decode(errors="replace") for token in tokens)

    assert has_broken_token() and not has_broken_token(whole_characters=True)


def test_swapped_parallel_texts_get_a_note():
    corpora = [RESOURCES / "lessons" / "fairness" / f"{name}.txt" for name in ("English", "Hindi")]
    parallels = [RESOURCES / "parallel" / corpus.name for corpus in corpora]
    assert fair(corpora, parallels, "gpt4o", merges=1).corpus.notes == ()
    first, second = fair(corpora, parallels[::-1], "gpt4o", merges=1).corpus.notes
    assert (
        first.startswith("The parallel text for English") and "source Hindi, and none with its own" in first
    )
    assert second.startswith("The parallel text for Hindi")


def test_an_extension_cannot_be_parity_aware(files, tmp_path, capsys):
    corpora, parallels = files
    old, new = tmp_path / "old.bpex", tmp_path / "new.bpex"
    bpe_explorer.train(text="abab").save(old)
    arguments = ["train", *corpora, "--parity", parallels[0], "--parity", parallels[1], "--extend", old]
    assert run_command([*map(str, arguments), "--merges", "1", "-o", str(new)]) == 2
    assert "An extension cannot be parity-aware" in capsys.readouterr().err and not new.exists()


def test_forks_ban_and_force(files):
    project = fair(*files)
    replay = finish(replay_corpus(project.stats))
    banned = finish(fork_jobs.ban(project, 3, replay))
    assert choices(banned) == [("x+y", "Small"), ("a+b", "Big"), ("c+d", "Small")]
    forced = finish(fork_jobs.force(project, Rule(b"y", b"z"), 1, replay))
    assert choices(forced) == [
        ("y+z", None),
        ("a+b", "Big"),
        ("x+yz", "Small"),
        ("c+d", "Big"),
        ("x+y", "Small"),
    ]
    assert finish(report_on_step(finish(replay_corpus(forced.stats)), 1, 5)).corpus.language is None


def test_a_project_opens_and_trains_again_without_its_files(files):
    corpora, parallels = files
    project = finish(fork_jobs.ban(fair(corpora, parallels), 3))
    stream = saved(project)
    for path in corpora + parallels:
        path.unlink()
    opened = finish(read_project(stream, "a.bpex"))
    assert choices(opened) == choices(project)
    original = opened.original
    assert original.training.parity.costs.tolist() == project.original.training.parity.costs.tolist()
    shorter = finish(train_project(original.corpus, Settings.of("gpt2", merges=2), original))
    assert choices(shorter) == [("x+y", "Small"), ("a+b", "Big")]


def test_a_fork_can_be_the_first_to_be_parity_aware(files):
    corpora, parallels = files
    plain = finish(train_project(Corpus.of_files(corpora), Settings.of("gpt2")))
    corpus = plain.corpus.unread.with_parallel_texts(parallels)
    fork = finish(fork_jobs.retrain(plain, plain.training.settings, corpus=corpus))
    assert choices(finish(read_project(saved(fork), "a.bpex"))) == choices(fair(*files))


def test_a_changed_parallel_text_is_read_again(files):
    project = fair(*files)
    files[1][0].write_text("abcdabcdabcd\n")
    again = finish(train_project(project.corpus, project.training.settings, project))
    assert choices(again)[0] == ("a+b", "Big")


@pytest.mark.parametrize(
    ("member", "data"),
    [
        ("merge_languages.i32", np.array([0, 1, 2, 0], "<i4").tobytes()),
        ("language_costs.i64", bytes(80)),
        ("language_costs.i64", bytes(8)),
        ("languages/1/piece_counts.i64", np.array([9, 9, 9, 9], "<i8").tobytes()),
        ("languages/0/parallel/pieces.bin", b""),
    ],
    ids=range(5),
)
def test_a_damaged_project_is_refused(files, member, data):
    damaged = io.BytesIO()
    with zipfile.ZipFile(saved(fair(*files))) as old, zipfile.ZipFile(damaged, "w") as new:
        assert member in old.namelist()
        for name in old.namelist():
            new.writestr(name, data if name == member else old.read(name))
    with pytest.raises(UserError, match="damaged"):
        finish(read_project(damaged, "a.bpex"))


def test_a_step_shows_the_counts_of_the_language_that_chose(files):
    corpora, parallels = files
    tokenizer = pickle.loads(pickle.dumps(bpe_explorer.train(corpora, parity=parallels, preset="gpt2")))
    step = tokenizer.step(1)
    assert step.merge.language == "Small"
    assert [(pair.left.text + pair.right.text, pair.count) for pair in step.candidates] == [
        ("xy", 5),
        ("yz", 3),
        ("cd", 2),
    ]
    assert step.message == (
        "Small is costliest, so it chooses: its parallel text takes 7 tokens, against 5 for Big. "
        "“x” + “y” is the most frequent pair in Small: it occurs 5 times."
    )
    assert tokenizer.step(2).message.startswith("Big and Small are costliest, at 5 tokens")
    question = finish(ask_for_merge(finish(replay_corpus(fair(*files).stats)), 1))
    assert max(pair.count for pair in question.choices) == question.winner.count == 5


def test_a_language_without_pairs_is_passed_over(files):
    corpora, parallels = files
    parallels[1].write_text("q" * 50)
    tokenizer = bpe_explorer.train(corpora, parity=parallels, preset="gpt2")
    assert [merge.language for merge in tokenizer.merges] == ["Small", "Small", "Small", "Big"]
    assert tokenizer.step(4).message.startswith("Big chooses, as no pair is left to merge in Small")


def test_why_does_not_blame_counts_that_did_not_decide(files):
    corpora, parallels = files
    explanation = bpe_explorer.train(corpora, parity=parallels, preset="gpt2", merges=1).explain("cd")
    (boundary,) = explanation.boundaries
    assert boundary.reason == "not-chosen"
    assert "22 times in the corpus, and most often in Big (20 times)" in boundary.message
    assert "Big chose none of the 1 merge" in boundary.message
    rare = bpe_explorer.train(corpora, parity=parallels, preset="gpt2", min_count=21).explain("cd")
    assert rare.boundaries[0].reason == "too-rare"
    assert "at least 21 times in one language" in rare.boundaries[0].message


def test_the_commands_and_exports_name_the_languages(files, tmp_path):
    _, parallels = files

    project = tmp_path / "fair.bpex"
    arguments = repeat_of(fair(*files), tmp_path / "unused").commands[0]
    assert arguments[-4:] == ["--parity", str(parallels[0]), "--parity", str(parallels[1])]
    output_of(*arguments, "-o", project)
    languages = ["Small", "Big", "Small", "Big"]
    assert [merge["language"] for merge in json.loads(output_of("merges", project, "--json"))] == languages
    assert [line.split("\t")[-1] for line in output_of("merges", project).splitlines()] == languages
    step = json.loads(output_of("step", project, 1, "--json"))
    assert (step["language"], step["costs"], step["count"]) == ("Small", {"Big": 5, "Small": 7}, 5)
    output_of("convert", project, tmp_path / "merges.csv")
    rows = csv.DictReader((tmp_path / "merges.csv").read_text("utf-8-sig").splitlines())
    assert [row["language"] for row in rows] == languages
    output_of("convert", project, tmp_path / "tokenizer.json")
    exported = PeerTokenizer.from_file(str(tmp_path / "tokenizer.json"))
    assert exported.encode("xyzab cd").tokens == ["xyz", "ab", "Ġ", "cd"]
