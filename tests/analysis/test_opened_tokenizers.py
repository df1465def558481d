"""Explanations, stages and counts for the kinds of tokenizer that are opened, not trained."""

import json
from collections import Counter

import pytest
from references import FAMILIES, HuggingFace, family_json, generated_texts, read
from support import reasons, sample_text

from bpe_explorer.analysis.text.stages import stages_of
from bpe_explorer.analysis.why.words import word_at
from bpe_explorer.core.base.job import finish
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.corpora.attaching import attach_corpus
from bpe_explorer.project.project import Project


def model(kind, tokens, **options):
    vocab = tokens if kind == "Unigram" else {token: at for at, token in enumerate(tokens.split())}
    return read(
        {"pre_tokenizer": {"type": "WhitespaceSplit"}, "model": {"type": kind, "vocab": vocab, **options}}
    )


def said(explanation):
    return [(boundary.reason, str(boundary.sentence)) for boundary in explanation.boundaries]


def test_wordpiece_names_the_longer_candidates_that_were_missing():
    ours = model("WordPiece", "? u un ##d ##do ##ne ##done", unk_token="?")
    assert said(reasons(ours, "undo")) == [
        ("longest-match", "“un” is the longest token that fits: “und” and “undo” are not in the vocabulary.")
    ]
    (remark,) = reasons(ours, "undox").remarks
    assert str(remark.sentence).endswith("no token starts with “##x”.")


def test_unigram_gives_the_best_splits_with_their_scores():
    ours = model(
        "Unigram", [["?", 0], ["a", -1], ["b", -2], ["c", -3], ["ab", -2.5], ["bc", -4.75]], unk_id=0
    )
    why = reasons(ours, "abc")
    assert said(why) == [
        (
            "best-score",
            "This split scores −5.50. "
            "The best split without this boundary is “a” “bc”, which scores only −5.75.",
        )
    ]
    assert str(why.remarks[0].sentence) == "−5.50  “ab” “c”\n−5.75  “a” “bc”\n−6.00  “a” “b” “c”"
    assert [reason for reason, _ in said(reasons(ours, "caz"))] == ["best-score", "unknown-character"]


def test_lookup_is_told_apart_from_merges():
    ours = model("BPE", "r a m am ra ram", merges=["a m", "r a", "ra m"], ignore_merges=True)
    why = reasons(ours, "ram")
    assert [(join.step, join.merge) for join in why.joins] == [(1, 1), (3, 0)]
    assert str(why.remarks[0].sentence).endswith(
        "from step 3 on, the whole piece is in the vocabulary, and is taken as it is. "
        "The merges alone give “r” “am”."
    )
    assert "is looked up" in said(reasons(ours, "ram", step=2))[0][1]


def test_a_token_that_is_looked_up_before_its_own_merge_fires_says_both_steps():
    ours = model("BPE", "r a m am ra ram", merges=["a m", "ra m", "r am"], ignore_merges=True)
    (remark,) = reasons(ours, "ram").remarks_at(3)
    assert "from step 2 on, when it enters the vocabulary and lookup takes it" in str(remark.sentence)
    assert str(remark.sentence).endswith("get there at step 3.")


def test_a_merge_listed_before_the_one_it_needs_waits_for_it():
    ours = model("BPE", "a b c ab abc", merges=["ab c", "a b"])
    assert [(join.step, join.merge) for join in reasons(ours, "abc").joins] == [(2, 2), (2, 1)]
    assert said(reasons(ours, "abc", step=1))[1] == (
        "later-step",
        "The merge “ab” + “c” (step 1) cannot fire here yet. Step 2 makes the token that it needs.",
    )


def test_a_cut_is_put_down_to_the_stage_that_made_it():
    ours = read(family_json("smollm"))
    first, second = (sentence for _, sentence in said(reasons(ours, "a,1")))
    assert "punctuation and symbols go into a piece of their own" in first
    assert "cut around a digit" in second
    assert "is an added token" in said(reasons(ours, "a Sea"))[-1][1]


def test_each_stage_shows_what_it_changed():
    ours = read(family_json("bert"))
    text = "No. Cafe\u0301 ok, no".encode()
    stages = stages_of(ours, finish(ours.trace(text)), 4, 14)

    def marked(runs):
        return "".join(f"[{run.decode()}]" if changed else run.decode() for run, changed in runs)

    assert (marked(stages.original), marked(stages.normalised)) == ("[C]afe[\u0301 ]ok,", "[c]afe ok,")
    assert list(map(marked, stages.pieces)) == ["cafe", "ok", ","]
    assert stages.normaliser_rules == ("an accent is removed", "capitals become small letters")


@pytest.mark.parametrize("family", FAMILIES)
def test_every_place_of_any_text_has_a_word_its_stages_and_a_reason(family):
    ours = read(family_json(family))
    for text in generated_texts((token.content for token in ours.pipeline.added), count=30)[:-2]:
        why = reasons(ours, text, specials=True)
        assert len(why.boundaries) == max(0, len(ours.encode(text, specials=True)) - 1)
        for offset in range(0, len(why.trace.text) * bool(why.stop), 3):
            first, stop = word_at(why.trace, offset)
            assert 0 <= first < stop <= why.stop
            stages = stages_of(ours, why.trace, offset, offset)
            assert b"".join(run for run, _ in stages.original) in why.trace.text


@pytest.mark.parametrize("family", ["gpt2", "llama3", "llama2", "gemma", "bert", "t5"])
def test_an_attached_corpus_counts_as_hugging_face_does_at_each_step(family):
    text, document = sample_text()[:6000] + "<s> Sea", json.loads(family_json(family))
    ours = read(document)
    stats = finish(attach_corpus(Project.of("", ours), Corpus("", text=text.encode()))).stats
    assert stats.totals[-1] == len(HuggingFace(family_json(family)).encode(text, specials=True))
    if family in ("gpt2", "llama2"):
        document["model"]["merges"] = document["model"]["merges"][:50]
        ids = HuggingFace(json.dumps(document).encode()).encode(text, specials=True)
        assert (stats.totals[50], stats.counts[49]) == (len(ids), Counter(ids)[ours.id_made_at(50)])
