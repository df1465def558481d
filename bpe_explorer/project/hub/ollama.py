"""Finds the models in Ollama's store, where a file is named by its hash.

manifests/registry.ollama.ai/library/qwen3/0.6b     lists the layers of the model qwen3:0.6b
blobs/sha256-HASH                                   is one layer, such as the GGUF file or a projector
"""

from collections.abc import Iterator
from pathlib import Path

import regex

from bpe_explorer.project.hub.caches import small_json

_MODEL_LAYER = "application/vnd.ollama.image.model"
_DIGEST = regex.compile(r"sha256[:-](?P<hash>[0-9a-f]{64})")


def is_store(folder: Path) -> bool:
    return (folder / "manifests").is_dir() and (folder / "blobs").is_dir()


def models_in(store: Path) -> Iterator[tuple[str, Path]]:
    """Yield each model's name, as `ollama list` shows it, and the path of its GGUF file."""
    manifests = store / "manifests"
    for manifest in sorted(manifests.glob("*/*/*/*")):
        layers = small_json(manifest).get("layers")
        if not isinstance(layers, list):
            continue
        model = manifest.parent.relative_to(manifests).as_posix()
        model = model.removeprefix("registry.ollama.ai/").removeprefix("library/")
        for layer in layers:
            if not isinstance(layer, dict) or layer.get("mediaType") != _MODEL_LAYER:
                continue
            if digest := _DIGEST.fullmatch(str(layer.get("digest"))):
                yield f"{model}:{manifest.name}", store / "blobs" / f"sha256-{digest['hash']}"
