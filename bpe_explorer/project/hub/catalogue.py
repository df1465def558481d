"""The tokenizers that are on this computer, and the well-known ones that could be."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bpe_explorer.core.base.job import Job
from bpe_explorer.formats.detection import HEAD_BYTES, format_of
from bpe_explorer.formats.gathering import main_file_in
from bpe_explorer.formats.source import TokenizerFormat
from bpe_explorer.formats.tiktoken_ranks import PUBLISHED
from bpe_explorer.project.files.opening import name_for

WELL_KNOWN = {
    "openai-community/gpt2": "GPT-2 and GPT-3",
    "Xenova/gpt-4": "GPT-4 and GPT-3.5: a community copy of cl100k",
    "openai/gpt-oss-20b": "GPT-4o's o200k, with gpt-oss's special tokens",
    "meta-llama/Llama-3.2-1B": "Llama 3 (gated)",
    "meta-llama/Llama-2-7b-hf": "Llama 2 (gated)",
    "google/gemma-3-1b-it": "Gemma 3 (gated)",
    "mistralai/Mistral-Nemo-Instruct-2407": "Mistral's Tekken",
    "Qwen/Qwen3-0.6B": "Qwen",
    "deepseek-ai/DeepSeek-V3": "DeepSeek",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "SmolLM2",
    "openai/whisper-tiny": "Whisper",
    "openai/clip-vit-base-patch32": "CLIP",
    "FacebookAI/roberta-base": "RoBERTa",
    "google-bert/bert-base-uncased": "BERT: WordPiece",
    "google-t5/t5-small": "T5: Unigram",
    "FacebookAI/xlm-roberta-base": "XLM-R: Unigram, in 100 languages",
}
_MOST_FOLDERS = 5000
_DEEPEST = 4
_STANDALONE = (".gguf", ".tiktoken", ".model", ".codes")
# tiktoken names each file in its cache by the SHA-1 of its address.
_TIKTOKEN_ADDRESS = "https://openaipublic.blob.core.windows.net/encodings/{}.tiktoken"


@dataclass(frozen=True)
class Found:
    name: str
    place: str  # in words
    path: Path


def hub_cache() -> Path:
    """Where Hugging Face's libraries keep their downloads, by their own rule."""
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    chosen = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE")
    return Path(chosen or Path(home, "hub")).expanduser()


def is_cached(path: Path) -> bool:
    return path.is_relative_to(hub_cache()) or path.is_relative_to(_tiktoken_cache())


def find_local(folders: list[Path]) -> Job[list[Found]]:
    found: dict[Path, Found] = {}
    for search in (_in_hub_cache(), _in_tiktoken_cache(), *map(_in_folder, folders)):
        with suppress(OSError):
            for each in search:
                if each:
                    found.setdefault(each.path, each)
                yield None
    return sorted(found.values(), key=lambda each: each.name.casefold())


def _tiktoken_cache() -> Path:
    chosen = os.environ.get("TIKTOKEN_CACHE_DIR") or os.environ.get("DATA_GYM_CACHE_DIR")
    return Path(chosen or Path(tempfile.gettempdir(), "data-gym-cache"))


def _in_hub_cache() -> Iterator[Found | None]:
    for folder in hub_cache().glob("models--*"):
        main = main_file_in(folder)
        yield Found(name_for(main), "Hugging Face's cache", main) if main else None


def _in_tiktoken_cache() -> Iterator[Found | None]:
    names = {
        hashlib.sha1(_TIKTOKEN_ADDRESS.format(each.name).encode()).hexdigest(): each.name
        for each in PUBLISHED.values()
    }
    for path in _tiktoken_cache().iterdir():
        is_ranks = _format_of(path) is TokenizerFormat.TIKTOKEN
        yield Found(names.get(path.name, path.name), "tiktoken's cache", path) if is_ranks else None


def _in_folder(top: Path) -> Iterator[Found | None]:
    for _, (name, inner, files) in zip(range(_MOST_FOLDERS), os.walk(top), strict=False):
        folder = Path(name)
        is_deep = len(folder.relative_to(top).parts) >= _DEEPEST
        inner[:] = [] if is_deep else sorted(each for each in inner if not each.startswith("."))
        standalone = (folder / each for each in files if each.endswith(_STANDALONE))
        for path in (main_file_in(folder), *standalone):
            yield Found(name_for(path), str(path.parent), path) if path and _format_of(path) else None


def _format_of(path: Path) -> TokenizerFormat | None:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                return format_of(stream.read(HEAD_BYTES))
    return None
