"""Opening and encoding with published tokenizers, beside their own libraries and tiktoken.

python tests/benchmarks/opened.py TOKENIZERS CORPUS...

TOKENIZERS is a folder with o200k_base.tiktoken, llama3/tokenizer.json and gemma3/tokenizer.json.
"""

import argparse
import multiprocessing
import os
import statistics
import tempfile
import time
from pathlib import Path

import tiktoken
import tiktoken.load
import tokenizers
from processes import unpacked

import bpe_explorer
import bpe_explorer.project.files.opening  # so that no side is timed while it imports
from bpe_explorer.core.pipeline.patterns import source_of

FILES = ("o200k_base.tiktoken", "llama3/tokenizer.json", "gemma3/tokenizer.json")
TEXT_BYTES = 10_000_000


def tiktoken_of(path):
    os.environ["TIKTOKEN_CACHE_DIR"] = ""
    ranks = tiktoken.load.load_tiktoken_bpe(str(path))
    return tiktoken.Encoding("o200k", pat_str=source_of("gpt4o"), mergeable_ranks=ranks, special_tokens={})


def their_load(path):
    return tiktoken_of(path) if path.suffix == ".tiktoken" else tokenizers.Tokenizer.from_file(str(path))


def seconds(action, *arguments, **options):
    started = time.perf_counter()
    _kept = action(*arguments, **options)  # freeing it is not part of the time
    return time.perf_counter() - started


def encoding_seconds(path, corpus, ours):
    text = corpus.read_bytes()[:TEXT_BYTES].decode(errors="ignore")
    if ours:
        return seconds(bpe_explorer.load(path).encode, text)
    return seconds(tiktoken_of(path).encode_to_numpy, text, disallowed_special=())


def longest_stall(path):
    from PySide6.QtWidgets import QApplication
    from window import MainWindow, Preferences, prepare, run_until_idle

    prepare(QApplication([]))
    with tempfile.TemporaryDirectory() as home:
        window = MainWindow(Preferences(Path(home), Path(home)))
        window.show()
        window.files.start([])
        run_until_idle(window)
        window.files.open_paths([path])
        stall = run_until_idle(window)
        assert window.workspace.project.source
        window.close()
    return stall


def medians(runs, *calls):
    """The calls take turns, each in a fresh process."""
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        results = [[pool.apply(call, arguments) for call, *arguments in calls] for _ in range(runs)]
    return list(map(statistics.median, zip(*results, strict=True)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokenizers", type=Path)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    paths = [options.tokenizers / name for name in FILES]
    print("| Opening | Ours | Its library | Ratio | The window's longest stall |\n" + "|---" * 5 + "|")
    for name, path in zip(FILES, paths, strict=True):
        calls = (seconds, bpe_explorer.load, path), (seconds, their_load, path), (longest_stall, path)
        ours, theirs, stall = medians(options.runs, *calls)
        print(f"| {name} | {ours:.2f} s | {theirs:.2f} s | {ours / theirs:.2f} | {stall:.0f} ms |")
    print("\n| Encoding 10 MB | tiktoken, o200k | Ours, o200k | Llama 3 | Gemma 3 |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for corpus in (unpacked(corpus, Path(scratch)) for corpus in options.corpora):
            calls = [(encoding_seconds, path, corpus, True) for path in paths]
            theirs, *ours = medians(options.runs, (encoding_seconds, paths[0], corpus, False), *calls)
            cells = " | ".join(f"{each:.2f} s ({each / theirs:.2f})" for each in ours)
            print(f"| {corpus.stem} | {theirs:.2f} s | {cells} |")


if __name__ == "__main__":
    main()
