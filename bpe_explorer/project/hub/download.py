"""Fetches a tokenizer's files from the Hugging Face hub into its cache. Nothing else uses the network."""

import os
import threading
from pathlib import Path
from typing import Any

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.tokens.display import byte_size
from bpe_explorer.formats import gathering
from bpe_explorer.project.hub.catalogue import hub_cache

_NAME = regex.compile(
    r"(?:(?:https?://)?(?:huggingface|hf)\.co/)?(\w[\w.-]{0,95}(?:/\w[\w.-]{0,95})?)(?:/(?:(?:tree|blob)/.*)?)?",
    regex.ASCII,
)
_POLL_SECONDS = 0.01
_ANSWER_SECONDS = 20
_CHUNK_BYTES = 1 << 15  # the hub's own 10 MB is a whole tokenizer, with no progress and no way to stop


class _Cancelled(BaseException):
    """Not an Exception, so that no retry loop takes it for a hiccup."""


def hub_name(typed: str) -> str:
    """A model's name, or the address of its page."""
    if not (match := _NAME.fullmatch(typed.strip())) or ".." in match[1] or "--" in match[1]:
        raise UserError(
            f"{typed.strip()[:80]!r} is not a name on the hub. Names look like openai-community/gpt2."
        )
    return str(match[1])


def download(typed: str) -> Job[Path]:
    """Gives the main file. What the cache holds already is used, without the network."""
    name = hub_name(typed)
    if cached := gathering.main_file_in(hub_cache() / f"models--{name.replace('/', '--')}"):
        return cached
    # A thread of its own, so that a slow hub holds up no other job.
    transfer = _Transfer(name)
    transfer.start()
    try:
        while transfer.is_alive():
            yield transfer.progress
            transfer.join(_POLL_SECONDS)
    finally:
        transfer.cancelled = True
    if isinstance(transfer.outcome, Path):
        return transfer.outcome
    raise transfer.outcome


def files_to_fetch(listed: list[str]) -> list[str]:
    """The main one comes last, so that a cache that has it has them all."""
    top = [name for name in listed if "/" not in name and not name.endswith(".gguf")]
    for main in (name for pattern in gathering.MAIN_FILES for name in top if Path(name).match(pattern)):
        wanted = [*gathering.SETTINGS_FILES]
        if main.endswith(("vocab.json", "encoder.json", "vocab.txt")):
            wanted += [
                *gathering.FOR_BARE_VOCABULARIES,
                main.replace("vocab.json", "merges.txt"),
                "vocab.bpe",
            ]
        return [*(name for name in wanted if name in top and name != main), main]
    return []


class _Transfer(threading.Thread):
    def __init__(self, name: str) -> None:
        super().__init__(daemon=True)
        self._model = name
        self.cancelled = False
        self.progress = Progress("Asking the hub", 0)
        self.outcome: Path | UserError = UserError("The download was cancelled.")

    def run(self) -> None:
        try:
            self.outcome = self._fetch()
        except _Cancelled:
            pass
        except Exception as error:
            self.outcome = (
                error if isinstance(error, UserError) else UserError(_explained(error, self._model))
            )

    def _fetch(self) -> Path:
        # The hub's other transport can be neither watched nor stopped.
        os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from huggingface_hub import HfApi, constants, hf_hub_download

        constants.DOWNLOAD_CHUNK_SIZE = _CHUNK_BYTES
        endpoint = os.environ.get("HF_ENDPOINT")
        siblings = HfApi(endpoint).model_info(self._model, timeout=_ANSWER_SECONDS).siblings or []
        if not (files := files_to_fetch([sibling.rfilename for sibling in siblings])):
            raise UserError(
                f"{self._model} has no tokenizer files. A GGUF file holds weights too, and is not fetched."
            )
        for file in files:
            self._report(file, 0, 0)
            bar = self._bar_for(file)
            path = hf_hub_download(
                self._model, file, cache_dir=hub_cache(), endpoint=endpoint, tqdm_class=bar
            )
        return Path(path)

    def _report(self, file: str, done: float, total: float) -> None:
        if self.cancelled:
            raise _Cancelled
        size = f", {byte_size(int(total or done))}" if total or done else ""
        self.progress = Progress(f"Downloading {file}{size}", min(1, done / total) if total else 0)

    def _bar_for(self, file: str) -> Any:
        from tqdm import tqdm

        report = self._report

        class Bar(tqdm):  # type: ignore[type-arg]
            def __init__(self, **options: Any) -> None:
                super().__init__(total=options.get("total"), initial=options.get("initial", 0), disable=True)

            def update(self, n: float | None = 1) -> None:
                self.n += n or 0
                report(file, self.n, self.total or 0)

        return Bar


def _explained(error: BaseException, name: str) -> str:
    from huggingface_hub import errors

    if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    if isinstance(error, errors.GatedRepoError):
        return (
            f"{name} is gated. Accept its licence on its page on the hub, sign in with “hf auth login” "
            "or set HF_TOKEN, and try again."
        )
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, errors.RepositoryNotFoundError) or status == 404:
        return f"The hub has no model named {name}, or it is private. Check the spelling."
    if status:
        return (
            f"The hub refused to give {name} (HTTP {status}). A proxy may be in the way; or try again later."
        )
    if isinstance(error, OSError) and error.filename:
        return f"Cannot write to {hub_cache()}: {error.strerror}."
    return (
        f"The hub cannot be reached, so this computer seems to be offline ({type(error).__name__}). "
        "The tokenizers that are on it still open."
    )
