"""Fetches a tokenizer's files from the Hugging Face hub into its cache. Nothing else uses the network.

huggingface_hub and tqdm are imported only once a download starts, as that takes 0.3 s.
"""

import os
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.tokens.display import byte_size
from bpe_explorer.formats.model_folder import MAIN_FILES, main_file_in
from bpe_explorer.formats.source import SETTINGS_FILES, VOCAB_JSON
from bpe_explorer.project.hub.catalogue import hub_cache

_SITE = r"(?:https?://)?(?:huggingface|hf)\.co/"
_WORD = r"\w[\w.-]{0,95}"
_REST_OF_ADDRESS = r"/(?:(?:tree|blob)/.*)?"
_NAME_OR_ADDRESS = regex.compile(
    f"(?:{_SITE})?(?P<name>{_WORD}(?:/{_WORD})?)(?:{_REST_OF_ADDRESS})?", regex.ASCII
)
_POLL_SECONDS = 0.01
_ANSWER_SECONDS = 20
_CHUNK_BYTES = 32 * 1024  # the hub's own 10 MB is a whole tokenizer, with no progress and no way to stop


def hub_name(typed: str) -> str:
    """Return the model's name from what the user typed, which is that name or the address of its page."""
    typed = typed.strip()
    match = _NAME_OR_ADDRESS.fullmatch(typed)
    if not match or ".." in match["name"] or "--" in match["name"]:
        raise UserError(f"{typed[:80]!r} is not a name on the hub. Names look like openai-community/gpt2.")
    return str(match["name"])


def download(typed: str) -> Job[Path]:
    """Return the main file of a model's tokenizer. If the cache has it already, the network is not used."""
    name = hub_name(typed)
    cached = main_file_in(hub_cache() / f"models--{name.replace('/', '--')}")
    if cached:
        return cached
    transfer = _Transfer(name)
    transfer.start()
    try:
        while transfer.is_alive():
            yield transfer.progress
            transfer.join(_POLL_SECONDS)
    finally:
        transfer.cancelled = True  # this stops the thread if the job is cancelled
    if isinstance(transfer.outcome, UserError):
        raise transfer.outcome
    return transfer.outcome


def files_to_fetch(listed: list[str]) -> list[str]:
    """Choose the tokenizer's files from all that a model has.

    The main file comes last, so that a cache that has it has them all.
    """
    available = [name for name in listed if "/" not in name and not name.endswith(".gguf")]
    main = _main_file_among(available)
    if main is None:
        return []
    wanted = list(SETTINGS_FILES)
    if main.endswith(("vocab.json", "encoder.json", "vocab.txt")):
        # Such a file holds nothing but tokens.
        wanted += [main.replace("vocab.json", "merges.txt"), "vocab.bpe"]
    elif main.endswith((".model", ".spm")):
        wanted.append(VOCAB_JSON)  # Marian and M2M100 keep their ids there.
    others = [name for name in wanted if name in available and name != main]
    return [*others, main]


def _main_file_among(names: list[str]) -> str | None:
    for pattern in MAIN_FILES:
        for name in names:
            if Path(name).match(pattern):
                return name
    return None


class _Cancelled(BaseException):
    """Ends a download from inside the hub's library. It is no Exception, so that nothing there retries."""


class _Transfer(threading.Thread):
    """One download. It has a thread of its own, so that a slow hub holds up no other job."""

    def __init__(self, model: str) -> None:
        super().__init__(daemon=True)
        self._model = model
        self.cancelled = False
        self.progress = Progress("Asking the hub", 0)
        self.outcome: Path | UserError = UserError("The download was cancelled.")

    def run(self) -> None:
        try:
            self.outcome = self._fetch()
        except _Cancelled:
            pass
        except UserError as error:
            self.outcome = error
        except Exception as error:
            self.outcome = UserError(_explained(error, self._model))

    def _fetch(self) -> Path:
        # Xet is the hub's other transport, which can be neither watched nor stopped.
        os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from huggingface_hub import HfApi, constants, hf_hub_download

        constants.DOWNLOAD_CHUNK_SIZE = _CHUNK_BYTES
        endpoint = os.environ.get("HF_ENDPOINT")
        listed = HfApi(endpoint).model_info(self._model, timeout=_ANSWER_SECONDS).siblings or []
        files = files_to_fetch([entry.rfilename for entry in listed])
        if not files:
            raise UserError(
                f"{self._model} has no tokenizer files. A GGUF file holds weights too, and is not fetched."
            )
        for file in files:
            self._report(file, done=0, total=0)
            bar = _bar_that_calls(partial(self._report, file))
            path = hf_hub_download(
                self._model, file, cache_dir=hub_cache(), endpoint=endpoint, tqdm_class=bar
            )
        return Path(path)  # the last one is the main file

    def _report(self, file: str, done: float, total: float) -> None:
        """Note how many bytes of a file have come, or stop if cancelled. A total of 0 is not known."""
        if self.cancelled:
            raise _Cancelled
        activity = f"Downloading {file}"
        if total or done:
            activity += f", {byte_size(int(total or done))}"
        self.progress = Progress(activity, min(1, done / total) if total else 0)


def _bar_that_calls(report: Callable[[float, float], None]) -> Any:
    """Return a class of progress bar that draws nothing, and calls `report(done, total)` instead.

    The hub's library has no other way to tell of its progress.
    """
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, **options: Any) -> None:
            super().__init__(total=options.get("total"), initial=options.get("initial", 0), disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            report(self.n, self.total or 0)

    return Bar


def _explained(error: BaseException, model: str) -> str:
    """Return what to tell the user of an error from the hub's library."""
    from huggingface_hub import errors

    if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    if isinstance(error, errors.GatedRepoError):
        return (
            f"{model} is gated. Accept its licence on its page on the hub, sign in with “hf auth login” "
            "or set HF_TOKEN, and try again."
        )
    response = getattr(error, "response", None)
    status = getattr(response, "status_code", None)
    if isinstance(error, errors.RepositoryNotFoundError) or status == 404:
        return f"The hub has no model named {model}, or it is private. Check the spelling."
    if status:
        return f"The hub refused to give {model} (HTTP {status}). Check any proxy, or try again later."
    if isinstance(error, OSError) and error.filename:
        return f"Cannot write to {hub_cache()}: {error.strerror}."
    return (
        f"The hub cannot be reached, so this computer seems to be offline ({type(error).__name__}). "
        "You can still open the tokenizers that are on this computer."
    )
