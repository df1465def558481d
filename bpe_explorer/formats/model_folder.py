"""Finds the tokenizer in a model's folder, by the names that its files usually have."""

from contextlib import suppress
from pathlib import Path

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.formats.gguf.metadata import holds_tokenizer
from bpe_explorer.formats.sentencepiece import USUAL_NAMES
from bpe_explorer.formats.source import CONFIG, MODEL_CONFIG, SETTINGS_FILES, VOCAB_JSON, TokenizerSource
from bpe_explorer.formats.table import FORMATS
from bpe_explorer.formats.vocab_and_merges import MERGES_NAME_FOR

_MOST_CONFIG_BYTES = 16 << 20
_TEKKEN = "tekken.json"
# For these values of "model_type", transformers hands a tekken.json to Mistral's own library.
MISTRAL_TYPES = (
    "ministral",
    "ministral3",
    "mistral",
    "mistral3",
    "mistral_large4",
    "mixtral",
    "pixtral",
    "voxtral",
    "voxtral_realtime",
)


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


def other_ggufs_beside(main: Path) -> list[Path]:
    """Return the other GGUF files with a tokenizer that were passed over for this one."""
    if main.suffix != ".gguf":
        return []
    return [path for path in sorted(main.parent.glob("[!.]*.gguf")) if path != main and holds_tokenizer(path)]


def notes_on_tekken(main: Path, source: TokenizerSource, is_folder: bool) -> list[str]:
    """Say so if transformers would read this file's folder with Mistral's library, and give other ids."""
    try:
        model_type = source.json(MODEL_CONFIG).get("model_type")
    except UserError:
        return []  # A damaged config gets a note of its own.
    if model_type not in MISTRAL_TYPES or not main.with_name(_TEKKEN).is_file():
        return []
    note = (
        "If mistral-common is installed, transformers reads the folder's tekken.json with "
        "MistralCommonBackend, which takes special tokens in a text as plain text."
    )
    if main.name != _TEKKEN:
        return [f"{note} For its ids, open that file, and switch special tokens off."]
    return [f"{note} Switch them off for its ids."] if is_folder else []


def stands_for_model(path: Path) -> bool:
    """Return whether this file has a usual name, and is the one that opening its folder would open."""
    return path.name in MAIN_FILES and main_file_in(path.parent) == path


def is_part_of_sentencepiece(path: Path) -> bool:
    """Return whether this is a vocab.json that only numbers the tokens of a SentencePiece model beside it."""
    return _lacks_merges(path) and any(path.with_name(name).is_file() for name in USUAL_NAMES)


def check_class_needs_merges(path: Path) -> None:
    """Refuse a vocab.json for its real cause, if it lacks merges because its class has no use for any."""
    if not _lacks_merges(path):
        return
    # It is imported here so that a launch need not load the table of classes.
    from bpe_explorer.formats.classes.choice import chosen_class

    parts = {}
    for name in (CONFIG, MODEL_CONFIG):
        with suppress(OSError):
            if path.with_name(name).is_file():
                with path.with_name(name).open("rb") as stream:
                    parts[name] = stream.read(_MOST_CONFIG_BYTES)
    chosen = chosen_class(TokenizerSource("", parts))
    if chosen.row.has_ids_in_vocab_json:
        raise UserError(f"its class, {chosen.name}, needs a SentencePiece model beside it, and there is none")
    if chosen.unknown:
        raise UserError(
            f"it has no merges.txt, and its config names {chosen.unknown}, which BPE Explorer does not follow"
        )


def _lacks_merges(path: Path) -> bool:
    if path.name != VOCAB_JSON:
        return False
    return not any(path.with_name(name).is_file() for name in MERGES_NAME_FOR.values())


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
