"""What the picker finds on a laptop, and what a download makes of an address and of a partly filled cache."""

import hashlib
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from model_files import write_projector, write_snapshot
from references import family_json

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.project.files.opening import open_project
from bpe_explorer.project.hub import caches
from bpe_explorer.project.hub.address import Address, read_address
from bpe_explorer.project.hub.catalogue import find_local
from bpe_explorer.project.hub.download import download

OTHER_COMMIT = "2" * 40


def found(*folders):
    return finish(find_local(list(folders)))


def rows(*folders):
    return [(each.name, each.place) for each in found(*folders)]


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


@pytest.fixture
def pair(model_files):
    return {name: model_files["pair"].with_name(name).read_bytes() for name in ("vocab.json", "merges.txt")}


def pull(store, name, **blobs):
    """Store a model as Ollama does. Each keyword is a kind of layer."""
    layers = []
    for kind, data in blobs.items():
        digest = hashlib.sha256(data).hexdigest()
        put(store / f"blobs/sha256-{digest}", data)
        layers.append({"mediaType": f"application/vnd.ollama.image.{kind}", "digest": f"sha256:{digest}"})
    return put(store / "manifests" / name, json.dumps({"schemaVersion": 2, "layers": layers}).encode())


def test_ollamas_models_are_listed_by_their_names(model_files, tmp_path, monkeypatch):
    store, model = Path(os.environ["OLLAMA_MODELS"]), model_files["gguf"].read_bytes()
    projector = write_projector(tmp_path / "projector").read_bytes()
    pull(store, "registry.ollama.ai/library/qwen3/0.6b", projector=projector, model=model, template=b"{{ }}")
    pull(store, "registry.ollama.ai/library/qwen3/latest", model=model)
    pull(store, "registry.ollama.ai/me/mine/v1", model=model)
    pull(store, "hf.co/lab/small-GGUF/Q4_K_M", model=model)
    pull(store, "registry.ollama.ai/library/only/projector", model=projector)
    names = ["hf.co/lab/small-GGUF:Q4_K_M", "me/mine:v1", "qwen3:0.6b", "qwen3:latest"]
    assert rows() == rows(store) == [(name, "Ollama") for name in names]
    assert finish(open_project(found()[0].path)).tokenizer.details.format == "GGUF"
    assert caches.is_cached(found()[0].path)
    monkeypatch.setenv("OLLAMA_MODELS", str(tmp_path / "elsewhere"))
    assert (rows(), len(rows(store))) == ([], 4)


def test_damaged_manifests_hide_no_other_model(model_files):
    store, model = Path(os.environ["OLLAMA_MODELS"]), model_files["gguf"].read_bytes()
    sound = pull(store, "registry.ollama.ai/library/sound/latest", model=model).read_bytes()
    layer = {"mediaType": "application/vnd.ollama.image.model", "digest": f"../../{model_files['gguf']}"}
    wrong = [
        json.dumps({"layers": layers}).encode() for layers in (1, [1], [layer], [layer | {"digest": []}])
    ]
    chance = random.Random(1)
    wrong += [b"[" * 100_000, b"\xff", b"[]", *(sound[: chance.randrange(len(sound))] for _ in range(20))]
    for number, data in enumerate(wrong):
        put(store / f"manifests/registry.ollama.ai/library/damaged/{number}", data)
    assert rows() == [("sound:latest", "Ollama")]


def test_lm_studios_models_are_listed_without_their_projectors(model_files, tmp_path):
    home, model = tmp_path / "models-home/.lmstudio", model_files["gguf"].read_bytes()
    folder = put(home / "models/lab/small-GGUF/small-Q4.gguf", model).parent
    put(folder / "small-Q8.gguf", model)
    put(folder / "._small-Q8.gguf", model)
    write_projector(folder / "mmproj-small.gguf")
    put(tmp_path / "disk/lab/small-MLX/tokenizer.json", family_json("gpt2"))
    put(home / "settings.json", json.dumps({"downloadsFolder": str(tmp_path / "disk")}).encode())
    assert rows() == [
        ("lab/small-GGUF", "LM Studio: small-Q4.gguf"),
        ("lab/small-GGUF", "LM Studio: small-Q8.gguf"),
        ("lab/small-MLX", "LM Studio"),
    ]


def test_subfolders_are_listed_under_the_models_name(pair, model_files, tmp_path):
    files = {f"{folder}/{name}": pair[name] for folder in ("tokenizer", "tokenizer_2") for name in pair}
    snapshot = write_snapshot(caches.hub_cache(), "lab/painter", files)
    quantised = write_snapshot(
        caches.hub_cache(), "lab/big", {"Q4/big.gguf": model_files["gguf"].read_bytes()}
    )
    write_projector(quantised / "mmproj.gguf")
    shutil.copytree(snapshot, tmp_path / "mine/painter")
    assert [name for name, _ in rows(tmp_path / "mine")] == [
        "lab/big/Q4",
        "lab/painter/tokenizer",
        "lab/painter/tokenizer_2",
        "painter/tokenizer",
        "painter/tokenizer_2",
    ]


def test_harmony_is_offered_beside_the_ranks_that_it_shares(model_files, tmp_path):
    put(tmp_path / "mine/o200k_base.tiktoken", model_files["ranks"].read_bytes())
    offers = [(each.name, each.pattern) for each in found(tmp_path / "mine")]
    assert offers == [("o200k_base.tiktoken", None), ("o200k_harmony", "o200k_harmony")]


def test_the_cache_is_where_huggingface_hub_has_it(monkeypatch, tmp_path):
    monkeypatch.setenv("MY_DISK", str(tmp_path))
    monkeypatch.setenv("HF_HUB_CACHE", "$MY_DISK/hfc")
    ask = "from huggingface_hub.constants import HF_HUB_CACHE; print(HF_HUB_CACHE)"
    theirs = subprocess.run([sys.executable, "-c", ask], capture_output=True, text=True, check=True).stdout
    assert caches.hub_cache() == Path(theirs.strip()) == tmp_path / "hfc"


def test_a_partly_filled_cache_says_so_and_a_download_fills_it(hub):
    write_snapshot(caches.hub_cache(), "lab/small", {"tokenizer.json": family_json("llama3")})
    (partial,) = found()
    assert "lacks this model's tokenizer_config.json" in partial.note
    assert partial.note in finish(open_project(partial.path)).tokenizer.details.notes[-1]
    assert hub.asked == []
    details = finish(open_project(finish(download(partial.address)))).tokenizer.details
    assert details.config["bos_token"] == "<s>"
    assert not any("The cache lacks" in note for note in details.notes)
    assert [(each.note, each.address) for each in found()] == [("", "")]


def test_a_file_that_the_model_does_not_have_is_not_missing(hub):
    hub.models["lab/bare"] = {"tokenizer.json": family_json("llama3")}
    finish(download("lab/bare"))
    assert [(each.note, each.address) for each in found()] == [("", "")]


def test_a_revision_is_used_or_refused(hub):
    hub.revisions["lab/small", "v2"] = (OTHER_COMMIT, {"tokenizer.json": family_json("gpt2")})
    assert finish(download("lab/small")).read_bytes() == family_json("llama3")
    older = finish(download("https://huggingface.co/lab/small/tree/v2"))
    assert older.read_bytes() == family_json("gpt2")
    assert [name for name, _ in rows()] == ["lab/small", "lab/small at 2222222"]
    hub.asked.clear()
    assert finish(download(f"hf.co/lab/small/blob/{OTHER_COMMIT}/tokenizer.json")) == older
    assert finish(download("lab/small")).read_bytes() == family_json("llama3")
    assert hub.asked == []
    with pytest.raises(UserError, match="has no revision v3"):
        finish(download("https://huggingface.co/lab/small/tree/v3"))


def test_an_address_chooses_a_subfolder_or_a_file(hub, pair):
    hub.models["lab/painter"] = {f"tokenizer_2/{name}": data for name, data in pair.items()}
    with pytest.raises(UserError, match="Try 'lab/painter/tree/main/tokenizer_2'"):
        finish(download("lab/painter"))
    path = finish(download("lab/painter/tree/main/tokenizer_2"))
    assert finish(open_project(path)).name == "lab/painter/tokenizer_2"
    assert finish(download("lab/small/blob/main/vocab.json")).name == "vocab.json"
    assert finish(download("lab/small")).name == "tokenizer.json"
    with pytest.raises(UserError, match=r"model\.safetensors is not one of the files"):
        finish(download("lab/small/blob/main/model.safetensors"))


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("gpt2", Address("gpt2")),
        ("huggingface.co/gpt2/tree/v1.0/", Address("gpt2", "v1.0")),
        ("lab/a/tokenizer_2", Address("lab/a", folder="tokenizer_2")),
        ("https://hf.co/lab/a/tree/refs%2Fpr%2F7/x/y", Address("lab/a", "refs/pr/7", "x/y")),
        ("lab/a/tree/refs/pr/7", Address("lab/a", "refs/pr/7")),
        ("lab/a/resolve/v2/x/vocab.txt?download=true", Address("lab/a", "v2", "x", "vocab.txt")),
    ],
)
def test_every_part_of_an_address_is_read(typed, address):
    assert read_address(typed) == read_address(address.text) == address


@pytest.mark.parametrize(
    "typed",
    ["", "lab/a/tree/..", "lab/a/tree/main/%2E%2E", "lab/a?revision=v2", "lab/a@v2", "lab/a\x1b", "a--b"],
)
def test_any_other_address_is_refused_in_plain_text(typed):
    with pytest.raises(UserError) as refusal:
        read_address(typed)
    assert str(refusal.value).isprintable()


@pytest.mark.parametrize("folder", ["", "tokenizer/"])
def test_a_download_fetches_the_templates_in_their_own_folder(hub, folder):
    files = {
        "tokenizer.json": family_json("llama3"),
        "chat_template.jinja": b"plain",
        "additional_chat_templates/tool_use.jinja": b"tools",
        "additional_chat_templates/README.md": b"words",
    }
    hub.models["lab/tools"] = {folder + name: data for name, data in files.items()}
    config = finish(open_project(finish(download("lab/tools")))).tokenizer.details.config
    assert [each["template"] for each in config["chat_template"]] == ["plain", "tools"]
    assert not any("README" in path for path in hub.asked)
