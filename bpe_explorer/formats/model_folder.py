"""Finds the tokenizer in a model's folder, by the names that its files usually have."""

from contextlib import suppress
from pathlib import Path

from bpe_explorer.formats.gguf.metadata import holds_tokenizer
from bpe_explorer.formats.source import SETTINGS_FILES
from bpe_explorer.formats.table import FORMATS
from bpe_explorer.formats.vocab_and_merges import MERGES_NAME_FOR


def _main_file_names() -> tuple[str, ...]:
    names: list[str] = []
    for row in FORMATS:
        names += row.names_in_folder
    exact = [name for name in names if "*" not in name]
    patterns = [name for name in names if "*" in name]
    return (*exact, *patterns)


# The names that a tokenizer's main file may have, with the best first. A * stands for any text.
MAIN_FILES = _main_file_names()


def main_file_in(folder: Path) -> Path | None:
    """Return the main file of the tokenizer in this folder, or None if there is no tokenizer."""
    for place in _places_in(folder):
        for name in MAIN_FILES:
            # macOS leaves a hidden ._ file beside each file that it copies to another kind of disk.
            files = [path for path in place.glob(name) if path.is_file() and not path.name.startswith(".")]
            if files:
                return _best_of(files)
    return None


def _best_of(files: list[Path]) -> Path:
    """Return the first by name, but pass over a GGUF file without a tokenizer, such as a projector."""
    for path in sorted(files):
        if path.suffix != ".gguf" or holds_tokenizer(path):
            return path
    return min(files)


def files_of_model(main: Path) -> list[Path]:
    """Return every path beside this file at which a model's folder may keep its tokenizer, in any format.

    There are none if the file's own name is not a usual one. The paths need not exist.
    """
    names = (*MAIN_FILES, *SETTINGS_FILES, *MERGES_NAME_FOR.values())
    if main.name not in names:
        return []
    return [main.with_name(name) for name in names if "*" not in name]


def _places_in(folder: Path) -> list[Path]:
    """Return the folders to search, with the best first."""
    places = [folder, folder / "tokenizer", folder / "original"]
    # Hugging Face's cache keeps each version of a model as a snapshot, and refs/main names the latest.
    with suppress(OSError, ValueError):
        latest = (folder / "refs/main").read_text().strip()
        places.append(folder / "snapshots" / Path(latest).name)
    return places + sorted(folder.glob("snapshots/*"))
