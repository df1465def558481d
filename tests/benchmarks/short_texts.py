"""Encoding line by line with o200k, beside tiktoken, on the first megabyte of each corpus.

python tests/benchmarks/short_texts.py TOKENIZERS CORPUS…
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from contestants import tiktoken_of
from processes import unpacked

import bpe_explorer
from bpe_explorer.core.pipeline.patterns import source_of


def timed(encode_all, lines):
    """Microseconds a line, and the ids."""
    started = time.perf_counter()
    ids = encode_all(lines)
    return (time.perf_counter() - started) / len(lines) * 1e6, list(map(list, ids))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokenizers", type=Path)
    parser.add_argument("corpora", nargs="+", type=Path)
    options = parser.parse_args()
    ranks = str(options.tokenizers / "o200k_base.tiktoken")
    ours, theirs = bpe_explorer.load(ranks), tiktoken_of(ranks, source_of("gpt4o"))
    ways = (
        lambda lines: list(map(theirs.encode_ordinary, lines)),
        ours.encode_batch,
        lambda lines: list(map(ours.encode, lines)),
    )
    print("| A line of | tiktoken | `encode_batch` | `encode` |\n|---|---|---|---|")
    for corpus in options.corpora:
        with tempfile.TemporaryDirectory() as scratch, unpacked(corpus, Path(scratch)).open("rb") as stream:
            lines = stream.read(10**6).decode(errors="ignore").splitlines(keepends=True)
        runs = [[timed(way, lines) for way in ways] for _ in range(3)]
        if any(ids != runs[0][0][1] for _, ids in runs[0]):
            raise SystemExit(f"tiktoken gives other ids on {corpus.name}")
        peer, *own = (statistics.median(each for each, _ in way) for way in zip(*runs, strict=True))
        cells = " | ".join(f"{each:.1f} µs ({each / peer:.2f})" for each in own)
        print(f"| {corpus.name.split('.')[0]} | {peer:.1f} µs | {cells} |")


if __name__ == "__main__":
    main()
