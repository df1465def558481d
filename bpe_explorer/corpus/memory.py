"""How much of a corpus's distinct pieces this machine has the memory to train on."""

import ctypes
import sys
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from bpe_explorer.core.tokens.display import byte_size
from bpe_explorer.core.training.loop_setup import MAX_SYMBOLS
from bpe_explorer.corpus.corpus import ChoiceNeeded

BYTES_FOR_EACH = 40  # of memory, for a byte of the distinct pieces
_ALWAYS_TRIED = 4_000_000


class Room:
    def __init__(self) -> None:
        self._free = 0

    @cached_property
    def most(self) -> int:
        self._free = free_memory()
        return min(MAX_SYMBOLS, max(_ALWAYS_TRIED, self._free // BYTES_FOR_EACH))

    def check(self, name: str, distinct: int, read: int, is_final: bool = False) -> None:
        """`distinct` bytes of pieces came of `read` bytes of text."""
        if distinct <= _ALWAYS_TRIED or distinct <= self.most:
            return
        sample = max(1, int(min(read * self.most / distinct / 2, read) / 10**6))
        need = f"{'' if is_final else 'over '}{byte_size(distinct * BYTES_FOR_EACH)} of memory"
        limit = (
            f"{byte_size(self._free)} is free"
            if self.most < MAX_SYMBOLS
            else f"{byte_size(MAX_SYMBOLS)} of them is the limit"
        )
        raise ChoiceNeeded(
            f"There is too much in {name} to train on whole: "
            f"its distinct pieces would need {need}, and {limit}. "
            f"Choose a pattern that cuts it into words, or take a sample of {sample:,} MB.",
            f"For that, add --sample {sample}",
            sample=sample * 10**6,
        )


def return_freed_memory() -> None:
    """glibc keeps it otherwise, in parts too small for training's arrays."""
    if sys.platform == "linux":
        with suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)


def free_memory() -> int:
    """Within any limit of this process, or of its container."""
    import psutil  # slow to load, and most corpora are too small to ask

    free = [psutil.virtual_memory().available]
    process = psutil.Process()
    with suppress(AttributeError):  # only some systems have it
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            free.append(limit - process.memory_info().vms)
    with suppress(OSError, ValueError):
        free.append(int(Path("/sys/fs/cgroup/memory.max").read_text()) - process.memory_info().rss)
    return int(max(0, min(free)))
