import io
import random
import zipfile
from contextlib import suppress
from functools import cache

import pytest
import tokenizers
from references import generated_texts
from support import FRAGMENTS, RELEASED, history, reasons, sample_text, split, trained

import bpe_explorer
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.model_table.table import MODEL_KINDS
from bpe_explorer.project.bpex.project_file import read_project, write_project
from bpe_explorer.project.files.opening import open_project
from bpe_explorer.project.files.saving import save
from bpe_explorer.project.forking.fork_jobs import ban

OTHERS = [kind.name for kind in MODEL_KINDS if kind.name != "bpe"]
PRESETS = ["gpt4o", "gpt2", "classic", "subword-nmt", "sentencepiece", "raw"]
CORPUS = (
    sample_text("library")[:1200] + sample_text("languages")[::40] + "".join(FRAGMENTS[::2]) + " ## #a"
) * 2
TEXTS = [
    "The keeper of the library<s>  ###a a#b",
    "[UNK] <unk>x <0x41> 🦊\n",
    CORPUS,
    *generated_texts(count=30)[:-1],
]


@cache
def project_of(model, preset):
    return trained(CORPUS, preset, model=model, merges=200, specials=("<s>",))


def as_bytes(project):
    finish(write_project(project, stream := io.BytesIO()))
    return stream.getvalue()


@pytest.mark.parametrize("preset", ["gpt4o", "classic", "sentencepiece"])
@pytest.mark.parametrize("model", OTHERS)
def test_a_project_holds_any_model_whole(model, preset):
    project = project_of(model, preset)
    again = finish(read_project(io.BytesIO(as_bytes(project)), "a.bpex"))
    assert (again.training.settings, again.training.outcome) == (
        project.training.settings,
        project.training.outcome,
    )
    assert (history(again), again.tokenizer.recipe) == (history(project), project.tokenizer.recipe)
    for text in TEXTS[:3]:
        ids = project.tokenizer.encode(text, specials=True).tolist()
        assert again.tokenizer.encode(text, specials=True).tolist() == ids
        assert again.tokenizer.decode(ids) == project.tokenizer.decode(ids)
    assert reasons(again.tokenizer, TEXTS[0]).boundaries == reasons(project.tokenizer, TEXTS[0]).boundaries


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("model", [model for model in OTHERS if model != "boundless"])
def test_hugging_face_gives_our_ids_and_our_text(model, preset, tmp_path):
    project, path = project_of(model, preset), tmp_path / "tokenizer.json"
    ours = project.tokenizer
    for step in {ours.last_step // 3, ours.last_step}:
        finish(save(project, path, step=step))
        theirs, again = tokenizers.Tokenizer.from_file(str(path)), bpe_explorer.load(path)
        for text in TEXTS:
            ids = ours.encode(text, step=step, specials=True).tolist()
            assert theirs.encode(text).ids == ids == again.encode(text, specials=True).tolist(), text
            assert theirs.decode(ids, skip_special_tokens=False) == ours.decode(ids).decode()


def test_supermerges_are_refused_by_other_formats_and_by_forks(tmp_path):
    project = project_of("boundless", "gpt2")
    for name in ("a.json", "a.tiktoken"):
        with pytest.raises(UserError, match="no place for BoundlessBPE's supermerges"):
            finish(save(project, tmp_path / name))
    with pytest.raises(UserError, match="Only BPE's merges can be changed"):
        finish(ban(project, 1))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("model", OTHERS)
def test_a_damaged_model_opens_or_is_refused_in_words(model):
    rng, refused = random.Random(0), 0
    with zipfile.ZipFile(io.BytesIO(as_bytes(project_of(model, "sentencepiece")))) as whole:
        members = {name: whole.read(name) for name in whole.namelist()}
    for name in [
        name for name, data in members.items() if name.startswith(("merge", "token")) and data
    ] * 3 + ["pieces.bin"]:
        at = rng.randrange(len(members[name]))
        damaged = members[name][:at] + rng.choice([b"", b"\xff" + members[name][at + 1 :]]) * (
            name != "pieces.bin"
        )
        with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
            for each, data in (members | {name: damaged}).items():
                archive.writestr(each, data)
        refused += 1
        with suppress(UserError):
            finish(read_project(stream, "a.bpex")).tokenizer.encode(TEXTS[0])
            refused -= 1
    assert refused


@pytest.mark.parametrize(
    ("model", "tokens"),
    [("wordpiece", "of|the|th|##o"), ("unigram", "of| the| th|o"), ("boundless", "of| the| th|o")],
)
def test_format_5_opens(model, tokens):
    project = finish(open_project(RELEASED / f"format_5_{model}.bpex"))
    assert (project.training.settings.model.name, split(project.tokenizer, "of the tho")) == (model, tokens)
