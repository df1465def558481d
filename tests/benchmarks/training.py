"""Training time and peak memory beside gigabpe's, whole process against whole process.

python tests/benchmarks/training.py CORPUS...
"""

import argparse
import lzma
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIZE = 32768
PEER = (
    "import sys, gigabpe; gigabpe.train_tokenizer([sys.argv[1]], "
    f"vocab_size={SIZE}, output=sys.argv[2], pretokenizer='bytelevel', min_frequency=2)"
)


def measure(command, limit=None):
    """Seconds, and peak resident megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, preexec_fn=limit)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {command}")
    return time.perf_counter() - started, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def unpacked(corpus, folder):
    if corpus.suffix != ".xz":
        return corpus
    with lzma.open(corpus) as packed, (folder / corpus.stem).open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    return folder / corpus.stem


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    print("| Corpus | Ours | gigabpe | Time ratio | Our peak | gigabpe's peak | Memory ratio |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "tokenizer.json"
        for corpus in (unpacked(corpus, Path(scratch)) for corpus in options.corpora):
            ours = [sys.executable, "-m", "bpe_explorer", "train", corpus, "-o", out]
            ours += ["--preset", "gpt2", "--vocab-size", str(SIZE)]
            peer = [sys.executable, "-c", PEER, corpus, out]
            runs = [(*measure(ours), *measure(peer)) for _ in range(options.runs)]
            seconds, peak, their_seconds, their_peak = map(statistics.median, zip(*runs, strict=True))
            print(
                f"| {corpus.stem}, {corpus.stat().st_size / 1e6:.0f} MB "
                f"| {seconds:.2f} s | {their_seconds:.2f} s "
                f"| {seconds / their_seconds:.2f} "
                f"| {peak:.0f} MB | {their_peak:.0f} MB | {peak / their_peak:.2f} |"
            )


if __name__ == "__main__":
    main()
