import io
import json
import zipfile
from dataclasses import replace

import brute_force
import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st
from model_files import NAMES, PATTERNS
from references import FAMILIES, HuggingFace, assert_same, family_json, generated_texts
from support import RELEASED, five_words, history, reasons, sample_text, small_corpus, split, trained

from bpe_explorer.analysis.corpus_replay import replay_corpus
from bpe_explorer.analysis.forks.difference import Side, difference_of
from bpe_explorer.analysis.forks.rule_list import parse_rules, written_rules
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.pipeline.pre_tokenizer import NORMALISERS
from bpe_explorer.core.settings import PRESETS, Settings, Ties
from bpe_explorer.core.tokens.forms import Rule
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.bpex.project_file import read_project
from bpe_explorer.project.corpora.relocating import relocate
from bpe_explorer.project.edits import ByHand, Lift
from bpe_explorer.project.files.opening import open_project
from bpe_explorer.project.files.saving import save
from bpe_explorer.project.forking import extension, fork_jobs
from bpe_explorer.project.forks import ForkFamily
from bpe_explorer.project.training import train_project

BPE_FAMILIES = [name for name, family in FAMILIES.items() if family[0] == "BPE"]
NEW_TEXT = Corpus("new", text=(sample_text("languages") + " quokka zyzzyva" * 30).encode())


def rules(project, text):
    return tuple(rule for _, rule in parse_rules(project.tokenizer, text))


def by_hand(project, text):
    return finish(fork_jobs.edit(project, ByHand(rules(project, text))))


def forced(project, text, step):
    return finish(fork_jobs.force(project, *rules(project, text), step))


def opened(family, tmp_path):
    (tmp_path / "tokenizer.json").write_bytes(family_json(family))
    return finish(open_project(tmp_path / "tokenizer.json"))


def difference(project, text=""):
    sides = (Side(each.tokenizer, each.stats, each.corpus) for each in (project.original, project))
    return finish(difference_of(*sides, text.encode(), False))


def texts(tokenizer, ids):
    return [tokenizer.token(token).text for token in ids]


def record(project):
    training = project.training
    columns = training.counts.tolist(), training.tied.tolist(), training.totals[1:].tolist()
    return list(zip(brute_force.rules_of(project.tokenizer), *columns, strict=True))


def test_banning_the_first_merge_of_five_words():
    original = five_words()
    fork = finish(fork_jobs.ban(original, 1))
    assert history(fork)[0] == ("n+g", 22, False)
    assert history(fork.original) == history(original) == history(five_words())
    found = difference(fork, "singing")
    assert found.diverges_at == 1
    assert texts(original.tokenizer, found.lost) == ["in"]
    # By hand: n+g 22, i+ng 22, a+l 21, t+</w> 14, al+k 13, ing+</w> 12.
    assert texts(fork.tokenizer, found.gained) == ["ng"]


def test_a_fork_with_another_normaliser_is_compared_with_the_original_on_the_same_text():
    original = trained("ab ab ab AB", "gpt2", merges=1)
    lowered = replace(original.training.settings, normalisers=("Lowercase",))
    found = difference(finish(fork_jobs.retrain(original, lowered)))
    # By hand: both learn a+b. ab · ab · ab · A B is 8 tokens, and 7 in lower case.
    assert found.in_corpus == (8, 7)
    assert [texts(original.tokenizer, word.before) for word in found.words] == [[" ", "A", "B"]]


@pytest.mark.parametrize("normaliser", NORMALISERS)
def test_a_fork_with_the_same_normaliser_is_compared_on_every_word(normaliser):
    original = trained("ab ab ab", "gpt2", merges=1, normalisers=(normaliser,))
    assert difference(finish(fork_jobs.ban(original, 1))).word_count == 2  # ab and ·ab


def test_a_ban_is_the_reason_for_its_boundary_until_it_is_lifted():
    fork = finish(fork_jobs.ban(five_words(), 1))
    said = {
        each.gap: (each.reason, str(each.sentence)) for each in reasons(fork.tokenizer, "paint").boundaries
    }
    assert said[3] == ("banned", "You banned “i” + “n”.")
    lifted = finish(fork_jobs.edit(fork, Lift(Rule(b"i", b"n"))))
    assert history(lifted) == history(five_words())


@given(
    corpus=small_corpus,
    preset=st.sampled_from(list(PRESETS)),
    ties=st.sampled_from(Ties),
    min_count=st.integers(1, 3),
    goal=st.integers(1, 12),
    data=st.data(),
)
def test_a_fork_equals_training_from_nothing_under_its_constraints(
    corpus, preset, ties, min_count, goal, data
):
    project = trained(corpus, preset, ties=ties, min_count=min_count, merges=goal)
    words, banned, pins = brute_force.words_of(project), set(), {}
    alphabet = list(project.tokenizer.forms.keys)[: len(project.training.recipe.alphabet)]
    for _ in range(4):
        tokenizer, replay = project.tokenizer, finish(replay_corpus(project.stats))
        last, kind = tokenizer.last_step, data.draw(st.sampled_from(["ban", "move", "force", "ties"]))
        step = data.draw(st.integers(1, last + (kind == "force") or 1))
        new_banned, new_pins, new_ties = set(banned), dict(pins), ties
        if kind == "ties":
            new_ties = data.draw(st.sampled_from(Ties))
            job = fork_jobs.retrain(project, replace(project.training.settings, ties=new_ties), replay)
        elif kind == "ban" and last:
            new_banned.add(rule := tokenizer.rule_at(step))
            new_pins = {at: each for at, each in pins.items() if each != rule}
            job = fork_jobs.ban(project, step, replay)
        else:
            ready = sorted(
                {part for word in words for part in word}
                | set(map(b"".join, brute_force.rules_of(tokenizer)))
            )
            rule = Rule(*(data.draw(st.sampled_from(ready)) for _ in range(2)))
            if kind == "move" and last:
                rule = tokenizer.rule_at(data.draw(st.integers(1, last)))
            try:
                fork_jobs.checked_force(project, rule, step)
            except UserError:
                continue
            new_banned.discard(rule)
            new_pins, placed = {at: each for at, each in pins.items() if b"".join(each) != rule.result}, rule
            for at in range(step, step + len(new_pins) + 1):
                if placed:
                    new_pins[at], placed = placed, new_pins.get(at)
            job = fork_jobs.force(project, rule, step, replay)
        expected = brute_force.learn(words, alphabet, goal, new_ties, min_count, new_banned, new_pins)
        if expected is None:
            with pytest.raises(UserError, match="would not be a token yet"):
                finish(job)
            continue
        project, banned, pins, ties = finish(job), new_banned, new_pins, new_ties
        assert record(project) == expected


def test_a_fork_that_resumes_equals_one_from_the_start_on_real_text():
    project = trained(sample_text(), "gpt2", merges=600)
    replay = finish(replay_corpus(project.stats))
    for step in (5, 200, 599):
        assert record(finish(fork_jobs.ban(project, step, replay))) == record(
            finish(fork_jobs.ban(project, step))
        )


def test_undo_and_redo():
    first = finish(fork_jobs.ban(five_words(), 1))
    second = forced(first, "w + a", 1)
    assert history(second)[0] == ("w+a", 11, False)
    undone = finish(fork_jobs.undo(second))
    assert history(undone) == history(first)
    assert history(finish(fork_jobs.undo(undone))) == history(five_words())
    assert history(finish(fork_jobs.redo(undone))) == history(second)
    assert not finish(fork_jobs.ban(undone, 2)).fork.undone


@pytest.mark.parametrize(
    ("rule", "step", "message"),
    [
        ("in + g", 1, "uses “in”, which is made only at step 1. So it can be step 2 at the earliest"),
        ("wal + k", 7, "uses “wal”, which no earlier merge makes"),
        ("z + a", 1, "uses “z”, which is not in the alphabet"),
        ("t</w> + a", 7, "across the edge of a word"),
        ("w + a", 8, "no step 8 to put the merge at"),
    ],
)
def test_a_merge_cannot_come_before_its_parts(rule, step, message):
    with pytest.raises(UserError, match=message):
        forced(five_words(), rule, step)


def test_an_edit_that_leaves_a_forced_merge_without_a_part_is_refused():
    with pytest.raises(
        UserError, match=r"“w” \+ “alk” is forced at step 7, but then “alk” would not be a token"
    ):
        finish(fork_jobs.ban(forced(five_words(), "w + alk", 7), 5))


def test_rules_by_hand_fire_in_their_order():
    project = by_hand(trained("ram ram"), "a+m, r+a, ra+m")
    assert split(project.tokenizer, "ram") == "r|am"
    assert project.tokenizer.model.merges.results.tolist() == [256, 257, 258]
    assert project.stats.counts.tolist() == [2, 0, 0]
    assert split(finish(fork_jobs.ban(project, 1)).tokenizer, "ram") == "ram"
    assert split(forced(project, "r + a", 1).tokenizer, "ram") == "ram"


@pytest.mark.parametrize(
    "text",
    [
        "· + t\nh + e\n·t + he",
        "·+t, h+e, ·t+he",
        "\ufeff· t\r\n\r\nh e\r\n·t he\r\n",
        "1. · + t\n2. h + e\n3. ·t + he",
        "#version: 0.2\nĠ t\nh e\nĠt he\n",
        r"\x20 + t; h + e; ·t + he",
    ],
)
def test_a_rule_list_may_be_written_in_the_usual_ways(text):
    assert rules(trained("x"), text) == ((b" ", b"t"), (b"h", b"e"), (b" t", b"he"))


@pytest.mark.parametrize("preset", PRESETS)
def test_a_written_list_reads_back(preset):
    odd = "+ ++ a+b, ·· \\x41 a</w> ⟨ZWJ⟩ \u200d\u0301 ◌\u0301 1. Ġ ##a 1) +,+ \t\r\n" * 2
    project = trained(odd + sample_text("languages")[::9], preset, merges=150, min_count=1)
    written = written_rules(project.tokenizer, range(1, project.tokenizer.last_step + 1))
    assert list(rules(project, written)) == brute_force.rules_of(project.tokenizer)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ra + m\nr + a", "“ra” . “m” uses “ra”, which no earlier merge makes"),
        ("r + a\nr + a", "given twice"),
        ("r + a\nram", "Line 2: “ram” is not a rule"),
    ],
)
def test_a_bad_rule_list_is_refused(text, message):
    with pytest.raises(UserError, match=message):
        by_hand(trained("x"), text)


def test_an_edited_list_names_what_depended_on_the_change():
    project = by_hand(trained("abcd abcd"), "a+b, ab+c, abc+d, c+d")
    original = replace(project, family=ForkFamily(project.family.snapshot))
    fork = finish(fork_jobs.ban(original, 1))
    found = difference(fork)
    assert (found.dropped.tolist(), texts(original.tokenizer, found.lost)) == ([2, 3], ["ab", "abc", "abcd"])
    assert (found.in_corpus, found.word_count) == ((3, 7), 2)
    assert fork.tokenizer.encode("cd").tolist() == original.tokenizer.encode("cd").tolist() == [259]
    assert difference(forced(original, "a + b", 3)).waiting.tolist() == [1]


@pytest.mark.parametrize("family", BPE_FAMILIES)
def test_an_extended_tokenizer_loads_in_hugging_face_with_its_old_ids(family, tmp_path):
    project = opened(family, tmp_path)
    extended = finish(extension.extend(project, NEW_TEXT, Settings.of(merges=60)))
    assert extended.tokenizer.last_step == project.tokenizer.last_step + 60
    finish(save(extended, tmp_path / "more.json"))
    before, after = HuggingFace(family_json(family)), HuggingFace((tmp_path / "more.json").read_bytes())
    assert before.tokenizer.get_vocab().items() < after.tokenizer.get_vocab().items()
    assert_same(extended.tokenizer, after, [" quokka zyzzyva", *generated_texts(count=40)])
    assert len(after.encode(" quokka zyzzyva")) < len(before.encode(" quokka zyzzyva"))


@pytest.mark.parametrize("family", BPE_FAMILIES)
def test_an_edited_list_gives_the_same_ids_in_hugging_face(family, tmp_path):
    project = finish(fork_jobs.ban(opened(family, tmp_path), 3))
    project = finish(fork_jobs.force(project, project.tokenizer.rule_at(1), 40))
    finish(save(project, tmp_path / "fork.json"))
    theirs = HuggingFace((tmp_path / "fork.json").read_bytes())
    assert (
        theirs.tokenizer.get_vocab().items() < HuggingFace(family_json(family)).tokenizer.get_vocab().items()
    )
    assert_same(project.tokenizer, theirs, [sample_text("library")[:2000], *generated_texts(count=40)])


@given(corpus=small_corpus, preset=st.sampled_from(list(PRESETS)), first=st.integers(0, 5))
def test_extending_on_the_same_corpus_carries_the_training_on(corpus, preset, first):
    whole, start = (trained(corpus, preset, merges=merges, min_count=1) for merges in (first + 4, first))
    settings = replace(start.training.settings, merges=4)
    if whole.tokenizer.last_step == start.tokenizer.last_step:
        with pytest.raises(UserError, match="gives no new merges"):
            finish(extension.extend(start, start.corpus, settings))
        return
    extended = finish(extension.extend(start, start.corpus, settings))
    assert extended.tokenizer.merges.tolist() == whole.tokenizer.merges.tolist()
    assert extended.stats.totals.tolist() == whole.stats.totals.tolist()


def test_another_pattern_for_a_trained_and_an_opened_tokenizer(tmp_path):
    text = "1024 2048 " * 3
    fork = finish(fork_jobs.change_pattern(trained(text, "gpt4"), "gpt2"))
    assert history(fork) == history(trained(text, "gpt2"))
    assert difference(fork).in_corpus == (18, 7)
    recut = finish(fork_jobs.change_pattern(opened("gpt2", tmp_path), r"\S"))
    assert split(recut.tokenizer, "the") == "t|h|e"
    finish(save(recut, tmp_path / "recut.json"))
    assert len(HuggingFace((tmp_path / "recut.json").read_bytes()).encode("the")) == 3
    with pytest.raises(UserError, match="not cut by one pattern"):
        finish(fork_jobs.change_pattern(opened("llama2", tmp_path), "gpt2"))


def every_edit():
    project = forced(finish(fork_jobs.ban(five_words(), 1)), "w + a", 2)
    project = finish(fork_jobs.retrain(project, replace(project.training.settings, pattern="spaces")))
    project = finish(fork_jobs.undo(finish(fork_jobs.edit(project, Lift(Rule(b"i", b"n"))))))
    project = by_hand(finish(fork_jobs.show(project, 0)), "g + </w>")
    project = finish(extension.extend(project, Corpus("more", text=b"pig pig"), Settings.of(merges=1)))
    return replace(finish(fork_jobs.change_pattern(project, "spaces")), text="pig")


def check_every_edit(project):
    assert (project.fork.name, split(project.tokenizer, project.text)) == ("Fork 2", "p|ig</w>")
    assert history(project.original) == history(five_words())
    first = finish(fork_jobs.show(project, 1))
    assert [merge[0] for merge in history(first)[:3]] == ["n+g", "w+a", "i+ng"]
    assert history(finish(fork_jobs.redo(first)))[0][0] == "i+n"


def test_forks_are_saved_with_their_undo_and_redo(tmp_path):
    finish(save(every_edit(), tmp_path / "forks.bpex"))
    check_every_edit(finish(open_project(tmp_path / "forks.bpex")))


def test_format_3_opens():
    check_every_edit(finish(open_project(RELEASED / "format_3.bpex")))


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"bert", "t5", "lines", "unigram"}))
def test_a_fork_of_every_format_survives_saving(name, model_files, tmp_path):
    project = finish(fork_jobs.ban(finish(open_project(model_files[name], PATTERNS.get(name))), 2))
    project = finish(extension.extend(project, NEW_TEXT, Settings.of(merges=20)))
    finish(save(project, tmp_path / "fork.bpex"))
    again = finish(open_project(tmp_path / "fork.bpex"))
    assert np.array_equal(again.tokenizer.encode(NEW_TEXT.text), project.tokenizer.encode(NEW_TEXT.text))
    assert again.stats.totals[-1] == len(project.tokenizer.encode(NEW_TEXT.text, specials=True))


def test_training_the_original_again_keeps_its_forks():
    project = finish(fork_jobs.show(finish(fork_jobs.ban(five_words(), 1)), 0))
    again = finish(train_project(project.corpus, Settings.of("classic", merges=3), project))
    assert [merge[0] for merge in history(finish(fork_jobs.show(again, 1)))] == ["n+g", "i+ng", "a+l"]


def test_a_moved_corpus_is_found_only_by_its_words(tmp_path):
    for name, text in (("old", "walk talk"), ("new", "walk talk"), ("other", "walk tall")):
        (tmp_path / name).write_text(text, "utf-8")
    project = finish(
        fork_jobs.ban(finish(train_project(Corpus.of_files([tmp_path / "old"]), Settings.of())), 1)
    )
    (tmp_path / "old").unlink()
    assert project.corpus.changed_files() == [tmp_path / "old"]
    with pytest.raises(UserError, match="other does not hold the text that was counted"):
        finish(relocate(project, tmp_path / "old", tmp_path / "other"))
    found = finish(relocate(project, tmp_path / "old", tmp_path / "new"))
    assert found.corpus.paths == found.original.corpus.paths == (tmp_path / "new",)
    assert not found.corpus.changed_files()


def test_the_same_letters_in_other_words_are_not_the_moved_corpus(tmp_path):
    (tmp_path / "old").write_text("now here", "utf-8")
    (tmp_path / "other").write_text("no where", "utf-8")
    project = finish(train_project(Corpus.of_files([tmp_path / "old"]), Settings.of("classic")))
    with pytest.raises(UserError, match="other does not hold the text that was counted"):
        finish(relocate(project, tmp_path / "old", tmp_path / "other"))


def test_damaged_forks_are_refused_or_harmless(tmp_path):
    finish(save(every_edit(), tmp_path / "forks.bpex"))
    with zipfile.ZipFile(tmp_path / "forks.bpex") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    refused = 0
    for value in regex.finditer(
        rb'(?<=[:\[,] ?)("[^"]*"|\d+|null)(?=[,}\]])', listed := members["forks.json"]
    ):
        for wrong in (None, -1, 10**30, "zz", "61 62", []):
            damaged = listed[: value.start()] + json.dumps(wrong).encode() + listed[value.end() :]
            with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
                for name, data in (members | {"forks.json": damaged}).items():
                    archive.writestr(name, data)
            try:
                finish(fork_jobs.show(finish(read_project(stream, "x")), 1))
            except UserError:
                refused += 1
    assert refused > 100
