"""A model's files in Hugging Face's cache, which often holds only some of them.

models--Qwen--Qwen3-0.6B/
    refs/main              has the commit that the revision `main` stands for
    snapshots/COMMIT/      has the files that were downloaded, in their subfolders
    .no_exist/COMMIT/      has an empty file for each that the hub is known not to have
"""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from bpe_explorer.formats.source import CONFIG, MERGES, SETTINGS_FILES, VOCAB_JSON

_PREFIX = "models--"
_BEST_MAIN_FILE = "tokenizer.json"
_SHOWN_DIGITS = 7  # of a commit
_LONGEST_REF = 100  # in bytes
MAIN_REVISION = "main"
EFFECT_OF_GAPS = "its chat template, special tokens or ids may be missing or wrong"


def folder_name_of(model: str) -> str:
    return _PREFIX + model.replace("/", "--")


def names_beside(main_name: str) -> list[str]:
    """Return the names of the files that a model may have beside this main file, for its tokenizer."""
    if main_name.endswith(".gguf"):
        return []
    names = list(SETTINGS_FILES)
    if main_name.endswith((".model", ".spm")):
        names.append(VOCAB_JSON)  # Marian and M2M100 keep their ids there.
    if main_name.endswith("vocab.json"):
        names.append(main_name.replace("vocab.json", MERGES))
    if main_name.endswith("encoder.json"):
        names.append(main_name.replace("encoder.json", "vocab.bpe"))
    return names


def commit_of(model_folder: Path, revision: str) -> str:
    """Return the commit that a branch or a tag stands for. Any other revision is taken to be a commit."""
    ref = model_folder / "refs" / revision
    with suppress(OSError, ValueError):
        if ref.is_file() and ref.stat().st_size < _LONGEST_REF:
            return Path(ref.read_text().strip()).name
    return revision


@dataclass(frozen=True)
class CachedFile:
    """The main file of a tokenizer in the cache."""

    model_folder: Path
    commit: str
    inside: PurePosixPath  # its path within the model, such as tokenizer/vocab.json

    @property
    def model(self) -> str:
        return self.model_folder.name.removeprefix(_PREFIX).replace("--", "/")

    @property
    def is_latest(self) -> bool:
        """Whether this is of the revision `main`, as far as the cache knows."""
        return commit_of(self.model_folder, MAIN_REVISION) == self.commit

    @property
    def name(self) -> str:
        """What to call the tokenizer: the model, with any subfolder, and any revision but the usual one."""
        name = self.model
        if self.inside.parent.name:
            name += f"/{self.inside.parent}"
        if not self.is_latest:
            name += f" at {self.commit[:_SHOWN_DIGITS]}"
        return name

    @property
    def unasked_files(self) -> list[str]:
        """The files beside it that are not in the cache, and that the hub may have."""
        names = names_beside(self.inside.name)
        if names:
            names.append(_BEST_MAIN_FILE)
        return [name for name in names if not self._is_settled(name)]

    @property
    def note_on_gaps(self) -> str:
        """A sentence on the missing files that nearly every model has, or "" if none is missing."""
        missing = [name for name in self.unasked_files if name == CONFIG or name.endswith((MERGES, ".bpe"))]
        if not missing:
            return ""
        return f"The cache lacks this model's {' and '.join(missing)}, so {EFFECT_OF_GAPS}."

    def mark_as_absent(self, name: str) -> None:
        """Record, as Hugging Face's libraries do, that the model has no such file beside this one."""
        mark = self._beside(".no_exist", name)
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()

    def _is_settled(self, name: str) -> bool:
        return self._beside("snapshots", name).is_file() or self._beside(".no_exist", name).is_file()

    def _beside(self, room: str, name: str) -> Path:
        return self.model_folder / room / self.commit / self.inside.with_name(name)


def as_cached(path: Path) -> CachedFile | None:
    """Return the file's place in a cache of Hugging Face's, or None if it is in none."""
    for snapshot in path.parents:
        model_folder = snapshot.parent.parent
        if snapshot.parent.name == "snapshots" and model_folder.name.startswith(_PREFIX):
            return CachedFile(
                model_folder, snapshot.name, PurePosixPath(path.relative_to(snapshot).as_posix())
            )
    return None
