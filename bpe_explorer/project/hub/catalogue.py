"""Lists tokenizers for the window's picker: those on this computer, and well-known ones to download."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from bpe_explorer.core.base.job import Job
from bpe_explorer.formats.detection import format_of
from bpe_explorer.formats.file_head import HEAD_BYTES, FileHead
from bpe_explorer.formats.gguf.metadata import holds_tokenizer
from bpe_explorer.formats.hub_snapshot import MAIN_REVISION, as_cached, commit_of
from bpe_explorer.formats.model_folder import MAIN_FILES, main_file_in
from bpe_explorer.formats.published_ranks import OPENAI_FILES, OTHER_ENCODING_OF
from bpe_explorer.formats.table import GGUF, TIKTOKEN, FormatRow
from bpe_explorer.project.files.opening import name_for
from bpe_explorer.project.hub import caches, ollama
from bpe_explorer.project.hub.address import Address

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
class LocalTokenizer:
    """A tokenizer on this computer."""

    name: str
    place: str  # where it is, in words for the user
    path: Path
    pattern: str | None = None  # the name of an encoding, where one file of ranks serves several
    address: str = ""  # what to download, if the hub may have files for it that the cache lacks
    note: str = ""  # says which files are missing, if the tokenizer is likely to need them


# A search yields once for each place that it looks at, so that its job can pause. None means no tokenizer.
Search = Iterator[LocalTokenizer | None]


def find_local(folders: list[Path]) -> Job[list[LocalTokenizer]]:
    """Return the tokenizers that other programs keep and those under these folders, sorted by name."""
    searches = [_search_hub_cache(caches.hub_cache()), _search_tiktoken_cache()]
    searches += [_search_ollama(folder) for folder in caches.ollama_folders()]
    searches += [_search_lm_studio(folder) for folder in caches.lm_studio_folders()]
    searches += [_search_folder(folder) for folder in folders]
    everything: list[LocalTokenizer] = []
    for search in searches:
        # One search may give a file two names, as Ollama's tags do. A later search does not list it again.
        listed = {found.path for found in everything}
        with suppress(OSError):
            for found in search:
                if found and found.path not in listed:
                    everything.append(found)
                yield None
    return sorted(dict.fromkeys(everything), key=lambda found: found.name.casefold())


def _search_hub_cache(cache: Path) -> Search:
    for model_folder in sorted(cache.glob("models--*")):
        with suppress(OSError):
            yield from _search_cached_model(model_folder)


def _search_cached_model(model_folder: Path) -> Search:
    """Yield the tokenizers of the latest revision, and of each revision that a branch or a tag names.

    Of any other revision, yield only the tokenizers at paths that have not been listed yet.
    """
    latest = commit_of(model_folder, MAIN_REVISION)
    named = {commit_of(model_folder, ref.name) for ref in model_folder.glob("refs/*")}
    listed = set()
    for snapshot in sorted(model_folder.glob("snapshots/*"), key=lambda snapshot: snapshot.name != latest):
        for path in _tokenizers_under(snapshot):
            if path and (snapshot.name in named or path.relative_to(snapshot) not in listed):
                listed.add(path.relative_to(snapshot))
                yield _in_hub_cache(path)
            else:
                yield None


def _in_hub_cache(path: Path) -> LocalTokenizer | None:
    cached = as_cached(path)
    if not cached:
        return None
    found = LocalTokenizer(cached.name, _place("Hugging Face's cache", path), path, note=cached.note_on_gaps)
    if not cached.unasked_files:
        return found
    revision = MAIN_REVISION if cached.is_latest else cached.commit
    folder = "/".join(cached.inside.parent.parts)
    return replace(found, address=Address(cached.model, revision, folder).text)


def _search_tiktoken_cache() -> Search:
    # tiktoken names each file by the SHA-1 of the address that it came from.
    encoding_in_file = {}
    for name in OPENAI_FILES:
        encoding_in_file[hashlib.sha1(_TIKTOKEN_ADDRESS.format(name).encode()).hexdigest()] = name
    for path in caches.tiktoken_cache().iterdir():
        if _format_of_file(path) is TIKTOKEN:
            yield from _each_encoding(
                LocalTokenizer(encoding_in_file.get(path.name, path.name), "tiktoken's cache", path)
            )
        else:
            yield None


def _each_encoding(found: LocalTokenizer) -> Search:
    """Yield the tokenizer, and also the other encoding that its name says is in the same file, if any."""
    yield found
    if other := OTHER_ENCODING_OF.get(found.name.removesuffix(".tiktoken")):
        yield replace(found, name=other, pattern=other)


def _search_ollama(store: Path) -> Search:
    for name, path in ollama.models_in(store):
        yield LocalTokenizer(name, "Ollama", path) if _format_of_file(path) else None


def _search_lm_studio(top: Path) -> Search:
    for path in _tokenizers_under(top):
        if path:
            model = "/".join(path.parent.relative_to(top).parts)
            yield LocalTokenizer(model or path.name, _place("LM Studio", path), path)
        else:
            yield None


def _place(program: str, path: Path) -> str:
    """Name the file too where a model may have several, as it has a GGUF file for each precision."""
    return program if path.name in MAIN_FILES else f"{program}: {path.name}"


def _search_folder(top: Path) -> Search:
    """Search a folder of the user's, which may hold a store that was moved from its usual place."""
    for folder, files in _walk(top):
        if ollama.is_store(folder):
            yield from _search_ollama(folder)
        for path in _tokenizers_in(folder, files):
            if not path:
                yield None
            elif cached := _in_hub_cache(path):
                # A download would go to the usual cache, and not fill this one.
                yield replace(cached, place=str(path.parent), address="")
            else:
                yield from _each_encoding(LocalTokenizer(name_for(path), str(path.parent), path))


def _tokenizers_under(top: Path) -> Iterator[Path | None]:
    """Yield each tokenizer's main file once, and None for each other place that was looked at."""
    seen: set[Path | None] = set()
    for folder, files in _walk(top):
        for path in _tokenizers_in(folder, files):
            yield None if path in seen else path
            seen.add(path)


def _walk(top: Path) -> Iterator[tuple[Path, list[str]]]:
    """Yield each folder down to a limit, and the names of its files. Hidden ones are left out."""
    for folder_name, subfolders, files in islice(os.walk(top), _MOST_FOLDERS):
        folder = Path(folder_name)
        # The walk goes on into whichever subfolders are left in this list.
        if len(folder.relative_to(top).parts) >= _DEEPEST_FOLDER:
            subfolders.clear()
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        yield folder, sorted(name for name in files if not name.startswith("."))


def _tokenizers_in(folder: Path, files: list[str]) -> Iterator[Path | None]:
    paths = [folder / name for name in files if name.endswith(_TOKENIZER_SUFFIXES)]
    with suppress(OSError):
        if main := main_file_in(folder):
            # A .model beside a tokenizer.json is the same tokenizer again.
            paths = [main, *(path for path in paths if path.name not in MAIN_FILES)]
    yield None
    for path in paths:
        yield path if _format_of_file(path) else None


def _format_of_file(path: Path) -> FormatRow | None:
    """Return the format of a file, or None if it holds no tokenizer or cannot be read."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                row = format_of(FileHead(stream.read(HEAD_BYTES)))
            if row is not GGUF or holds_tokenizer(path):
                return row
    return None
