"""Lists tokenizers for the window's picker: those on this computer, and well-known ones to download."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from bpe_explorer.core.base.job import Job
from bpe_explorer.formats.detection import format_of
from bpe_explorer.formats.file_head import HEAD_BYTES, FileHead
from bpe_explorer.formats.model_folder import MAIN_FILES, main_file_in
from bpe_explorer.formats.openai_encodings import PUBLISHED
from bpe_explorer.formats.table import TIKTOKEN, FormatRow
from bpe_explorer.project.files.opening import name_for

# Each model's name on the Hugging Face hub, and what the picker says of it.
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
_DEEPEST_FOLDER = 4
# One folder may hold many tokenizers with these suffixes, such as .gguf, and all of them are listed.
_TOKENIZER_SUFFIXES = tuple(name.removeprefix("*") for name in MAIN_FILES if name.startswith("*."))
_TIKTOKEN_ADDRESS = "https://openaipublic.blob.core.windows.net/encodings/{}.tiktoken"


@dataclass(frozen=True)
class Found:
    """A tokenizer on this computer."""

    name: str
    place: str  # where it is, in words for the user
    path: Path


def hub_cache() -> Path:
    """Return the folder in which Hugging Face's libraries keep their downloads, by their own rule."""
    all_caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    home = os.environ.get("HF_HOME") or Path(all_caches, "huggingface")
    chosen = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE")
    return Path(chosen or Path(home, "hub")).expanduser()


def _tiktoken_cache() -> Path:
    chosen = os.environ.get("TIKTOKEN_CACHE_DIR") or os.environ.get("DATA_GYM_CACHE_DIR")
    return Path(chosen or Path(tempfile.gettempdir(), "data-gym-cache"))


def is_cached(path: Path) -> bool:
    """Return whether a path is in Hugging Face's cache or in tiktoken's."""
    return path.is_relative_to(hub_cache()) or path.is_relative_to(_tiktoken_cache())


def find_local(folders: list[Path]) -> Job[list[Found]]:
    """Return the tokenizers in the two caches and under these folders, sorted by name."""
    # A search yields once for each place that it looks at, so that this can pause. None means no tokenizer.
    searches = [_search_hub_cache(), _search_tiktoken_cache()]
    searches += [_search_folder(folder) for folder in folders]
    found_at: dict[Path, Found] = {}
    for search in searches:
        with suppress(OSError):
            for found in search:
                if found:
                    found_at.setdefault(found.path, found)
                yield None
    return sorted(found_at.values(), key=lambda found: found.name.casefold())


def _search_hub_cache() -> Iterator[Found | None]:
    for folder in hub_cache().glob("models--*"):
        main = main_file_in(folder)
        yield Found(name_for(main), "Hugging Face's cache", main) if main else None


def _search_tiktoken_cache() -> Iterator[Found | None]:
    # tiktoken names each file by the SHA-1 of the address that it came from.
    encoding_in_file = {}
    for encoding in PUBLISHED.values():
        address = _TIKTOKEN_ADDRESS.format(encoding.name)
        encoding_in_file[hashlib.sha1(address.encode()).hexdigest()] = encoding.name
    for path in _tiktoken_cache().iterdir():
        if _format_of_file(path) is TIKTOKEN:
            yield Found(encoding_in_file.get(path.name, path.name), "tiktoken's cache", path)
        else:
            yield None


def _search_folder(top: Path) -> Iterator[Found | None]:
    for folder_name, subfolders, files in islice(os.walk(top), _MOST_FOLDERS):
        folder = Path(folder_name)
        # The walk goes on into whichever subfolders are left in this list.
        if len(folder.relative_to(top).parts) >= _DEEPEST_FOLDER:
            subfolders.clear()
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))

        by_suffix = [folder / name for name in files if name.endswith(_TOKENIZER_SUFFIXES)]
        for path in (main_file_in(folder), *by_suffix):
            if path and _format_of_file(path):
                yield Found(name_for(path), str(path.parent), path)
            else:
                yield None


def _format_of_file(path: Path) -> FormatRow | None:
    """Return the format of a file, or None if it is not a tokenizer or cannot be read."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                return format_of(FileHead(stream.read(HEAD_BYTES)))
    return None
