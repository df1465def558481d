"""The verdict on two large tokenizers, which should take under 10 s, opening included.

python tests/benchmarks/verdict.py TOKENIZER_JSON

Give it a BPE tokenizer of about 128,000 tokens, such as Llama 3's. It is compared with changed copies.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bpe_explorer.compare.verdict.judging import judge
from bpe_explorer.core.base.job import finish
from bpe_explorer.project.files.opening import open_project

LIMIT = 10  # seconds


def nothing(document):
    pass


def two_ids_swapped(document):
    vocab = document["model"]["vocab"]
    one, other = list(vocab)[5000:5002]
    vocab[one], vocab[other] = vocab[other], vocab[one]


def merges_reversed(document):
    document["model"]["merges"].reverse()


def a_normaliser_that_does_nothing(document):
    """This is the slowest case, since the whole search is run in vain."""
    idle = {"type": "Replace", "pattern": {"String": "a"}, "content": "a"}
    stages = [idle, *filter(None, [document["normalizer"]])]
    document["normalizer"] = {"type": "Sequence", "normalizers": stages}


def longest_stride(*paths):
    """The longest time between two pauses of the job, which is how long a cancel may have to wait."""
    longest = 0
    job = judge(*(finish(open_project(path)).tokenizer for path in paths))
    last = time.perf_counter()
    for _ in job:
        now = time.perf_counter()
        longest, last = max(longest, now - last), now
    return max(longest, time.perf_counter() - last)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokenizer", type=Path)
    source = parser.parse_args().tokenizer.read_bytes()
    print("| Change | Verdict | The command | Longest wait for a cancel |\n|---|---|---|---|")
    slowest = 0
    with tempfile.TemporaryDirectory() as folder:
        original, copy = Path(folder, "original.json"), Path(folder, "copy.json")
        original.write_bytes(source)
        for change in (nothing, two_ids_swapped, merges_reversed, a_normaliser_that_does_nothing):
            document = json.loads(source)
            change(document)
            copy.write_text(json.dumps(document))
            command = [sys.executable, "-m", "bpe_explorer", "diff", original, copy, "--json"]
            started = time.perf_counter()
            verdict = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)["verdict"]
            seconds = time.perf_counter() - started
            slowest = max(slowest, seconds)
            name = change.__name__.replace("_", " ")
            print(f"| {name} | {verdict} | {seconds:.1f} s | {longest_stride(original, copy):.2f} s |")
    if slowest > LIMIT:
        raise SystemExit(f"The slowest took more than {LIMIT} s.")


if __name__ == "__main__":
    main()
