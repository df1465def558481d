"""Parity-aware BPE against ParityBpeTrainer in tokenizers: the time, and the fairness on held-out lines.

BPE_EXPLORER_PARALLEL=FOLDER python tests/benchmarks/parity.py [--merges N] [LANGUAGE…]

FOLDER has a file such as Hindi.txt.xz for each language, with the same 1,997 lines.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent))

from parity_peer import held_out_ratio, parallel_folder, peer_trained, split_parallel_folder

import bpe_explorer


def timed(run):
    started = time.perf_counter()
    result = run()
    return time.perf_counter() - started, result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--merges", type=int, default=8000)
    parser.add_argument("languages", nargs="*")
    options = parser.parse_args()
    if not parallel_folder():
        parser.error("set BPE_EXPLORER_PARALLEL")
    every_name = sorted(path.name.split(".")[0] for path in parallel_folder().glob("*.txt.xz"))
    merges = options.merges
    train = bpe_explorer.train  # This imports it, which is not to be timed.

    with tempfile.TemporaryDirectory() as scratch:
        corpora, parallels, held_out = split_parallel_folder(Path(scratch), options.languages or every_name)
        plain_seconds, plain = timed(lambda: train(corpora, merges=merges))
        seconds, ours = timed(lambda: train(corpora, merges=merges, parity=parallels))
        peer_seconds, peer = timed(lambda: peer_trained(corpora, parallels, merges))
        print(f"{len(corpora)} languages, {merges:,} merges\n")
        print("| Trainer | Time | Costliest over cheapest |\n|---|---|---|")
        for name, taken, encode in [
            ("plain BPE", plain_seconds, plain.encode),
            ("parity-aware BPE", seconds, ours.encode),
            ("`ParityBpeTrainer`", peer_seconds, lambda text: peer.encode(text).ids),
        ]:
            print(f"| {name} | {taken:.2f} s | {held_out_ratio(encode, held_out):.3f} |")
    print(f"\nOurs takes {seconds / peer_seconds:.2f}× the time of tokenizers. The target is at most 0.3×.")


if __name__ == "__main__":
    main()
