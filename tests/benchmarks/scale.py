"""Large corpora under a cap on memory, and how long a cancel can have to wait in each phase.

python tests/benchmarks/scale.py CORPUS...
"""

import argparse
import resource
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from processes import SIZE, measure, unpacked

from bpe_explorer.core.settings import Settings
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.training import train_project


def repeated(corpora, size, path):
    with path.open("wb") as whole:
        while whole.tell() < size:
            for corpus in corpora:
                with corpus.open("rb") as part:
                    shutil.copyfileobj(part, whole)
        whole.truncate(size)
    return path


def capped_run(corpus, cap, *options):
    """Seconds and peak megabytes, with the address space capped at `cap` bytes."""
    command = [
        sys.executable,
        "-m",
        "bpe_explorer",
        "train",
        corpus,
        "-o",
        corpus.with_suffix(".bpex"),
        *options,
    ]
    return measure(command, lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap)))


def longest_waits(corpus, settings):
    """A cancel takes effect at the job's next pause."""
    waits, activity, last = defaultdict(float), "Reading", time.perf_counter()
    for progress in train_project(Corpus.of_files([corpus]), settings):
        waits[activity] = max(waits[activity], time.perf_counter() - last)
        activity, last = progress.activity if progress else activity, time.perf_counter()
    waits[activity] = max(waits[activity], time.perf_counter() - last)
    return ", ".join(f"{activity.lower()} {1000 * wait:.0f} ms" for activity, wait in waits.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    options = parser.parse_args()
    print("| Corpus | Cap | Time | Peak | Longest between pauses |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        corpora, text = [unpacked(corpus, folder) for corpus in options.corpora], folder / "text.txt"
        for size in (200 * 10**6, 2000 * 10**6):
            seconds, peak = capped_run(repeated(corpora, size, text), 10**9, "--vocab-size", str(SIZE))
            waits = longest_waits(text, Settings.of(vocabulary_size=SIZE)) if size < 10**9 else "–"
            print(
                f"| {size / 1e6:,.0f} MB of text | 1 GB | {seconds:.1f} s | {peak:.0f} MB | {waits} |",
                flush=True,
            )
        text.write_bytes(
            np.random.default_rng(0).choice(np.frombuffer(b"ACGT", np.uint8), 20 * 10**6).tobytes()
        )
        seconds, peak = capped_run(text, 15 * 10**8, "--merges", "1000")
        waits = longest_waits(text, Settings.of(merges=1000))
        print(f"| 20 MB of DNA on one line | 1.5 GB | {seconds:.1f} s | {peak:.0f} MB | {waits} |")


if __name__ == "__main__":
    main()
