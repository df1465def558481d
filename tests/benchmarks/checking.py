"""Checking a list of merges: a course's 243, which should take under a second, and long lists on any corpora.

python tests/benchmarks/checking.py COURSE [CORPUS…]

COURSE is a folder with corpus.en and merges.txt. Each time includes reading and counting the corpus.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from processes import unpacked

import bpe_explorer

SPECIAL = "<|endoftext|>"
LONG_LIST = 10_000


def timed(run, repeats):
    """The median seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = run()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), result


def check(corpus, merges, ties):
    return bpe_explorer.train(corpus, preset="gpt2", ties=ties, special_tokens=[SPECIAL], merges=0).check(
        merges
    )


def report(name, corpus, merges, ties, causes, repeats):
    seconds, found = timed(partial(check, corpus, merges, ties), repeats)
    if found.causes != causes or (found.first_wrong_step is None) != (not causes):
        raise SystemExit(f"{name}: {found.message}")
    print(f"| {name} | {found.first_wrong_step or 'none'} | {seconds:.2f} s |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("course", type=Path)
    parser.add_argument("corpora", nargs="*", type=Path)
    options = parser.parse_args()
    corpus, merges = options.course / "corpus.en", options.course / "merges.txt"
    print("| List | First wrong step | Time |\n|---|---|---|")
    report("the course's, right", corpus, merges, "lexicographic", (), repeats=5)
    report("the course's, other ties", corpus, merges, "lowest-id", ("ties",), repeats=5)

    command = [sys.executable, "-m", "bpe_explorer", "check", corpus, "--list", merges, "--preset", "gpt2"]
    seconds, done = timed(partial(subprocess.run, [*command, "--special", SPECIAL], capture_output=True), 5)
    if done.returncode != 1:
        raise SystemExit(done.stderr.decode())
    print(f"| the same, as a command, with its start | | {seconds:.2f} s |")

    for packed in options.corpora:
        with tempfile.TemporaryDirectory() as scratch:
            corpus = unpacked(packed, Path(scratch))
            theirs = bpe_explorer.train(
                corpus, preset="gpt2", ties="lexicographic", special_tokens=[SPECIAL], merges=LONG_LIST
            )
            merges = [(merge.left.data, merge.right.data) for merge in theirs.merges]
            name = f"{len(merges):,} merges on {packed.name.split('.')[0]}"
            report(f"{name}, right", corpus, merges, "lexicographic", (), repeats=3)
            report(f"{name}, other ties", corpus, merges, "lowest-id", ("ties",), repeats=1)


if __name__ == "__main__":
    main()
