"""Five tokenizers on ten 1 MB files, beside tiktoken on the same 50 MB.

python tests/benchmarks/comparing.py TOKENIZERS CORPUS…
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from processes import unpacked

NAMES = ("o200k_base.tiktoken", "gpt2", "llama3", "gemma3", "t5")
PEER = """
import base64, sys, time, tiktoken
from bpe_explorer.core.pipeline.patterns import source_of
ranks = {base64.b64decode(line.split()[0]): int(line.split()[1]) for line in open(sys.argv[1])}
encoding = tiktoken.Encoding("o200k", pat_str=source_of("gpt4o"), mergeable_ranks=ranks, special_tokens={})
texts, started = [open(path, encoding="utf-8").read() for path in sys.argv[2:]], time.perf_counter()
for text in texts * 5:
    encoding.encode_to_numpy(text, disallowed_special=())
print(time.perf_counter() - started)
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokenizers", type=Path)
    parser.add_argument("corpora", nargs="+", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        corpora = [unpacked(path, Path(scratch)).read_bytes() for path in options.corpora]
        files = [Path(scratch, f"{number}.txt") for number in range(10)]
        for number, file in enumerate(files):
            corpus = corpora[number % len(corpora)]
            file.write_text(corpus[len(corpus) * number // 11 :][: 10**6].decode(errors="ignore"), "utf-8")
        command = [
            sys.executable,
            "-m",
            "bpe_explorer",
            "compare",
            *(options.tokenizers / name for name in NAMES),
            "--json",
        ]
        started = time.perf_counter()
        subprocess.run(
            [*command, *(f"--file={file}" for file in files)], check=True, stdout=subprocess.DEVNULL
        )
        ours = time.perf_counter() - started
        theirs = float(
            subprocess.check_output([sys.executable, "-c", PEER, options.tokenizers / NAMES[0], *files])
        )
    print(f"The whole command: {ours:.1f} s. tiktoken's encoding: {theirs:.1f} s. Ratio {ours / theirs:.2f}.")


if __name__ == "__main__":
    main()
