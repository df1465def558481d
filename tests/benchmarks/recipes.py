"""Runs the DuckDB and Spark recipes of docs/corpora.md, and checks their merges against training on the text.

python tests/benchmarks/recipes.py CORPUS...
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import regex
from processes import SIZE, unpacked

import bpe_explorer

PAGE = Path(__file__).parents[2] / "docs" / "corpora.md"
LINES_IN_A_DOCUMENT = 50


def recipe(language):
    return regex.search(rf"(?s)```{language}\n(.*?)```", PAGE.read_text("utf-8"))[1]


def seconds_for(*command):
    started = time.perf_counter()
    subprocess.run([sys.executable, *command], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def trained(*corpus):
    options = "--preset", "gpt2", "--vocab-size", str(SIZE), "-o", "out.bpex"
    seconds = seconds_for("-m", "bpe_explorer", "train", *corpus, *options)
    return seconds, [(merge.left.id, merge.right.id) for merge in bpe_explorer.load("out.bpex").merges]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=lambda name: Path(name).absolute())
    options = parser.parse_args()
    engines = {"DuckDB": f"import duckdb; duckdb.execute({recipe('sql')!r})", "Spark": recipe("python")}
    print(
        "| Corpus | On the text | Engine | Counting there | Training on the counts | Same merges |\n"
        + "|---" * 6
        + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for corpus in (unpacked(corpus, Path(folder)) for corpus in options.corpora):
            lines = corpus.read_bytes().decode(errors="replace").splitlines(keepends=True)
            texts = (
                "".join(lines[at : at + LINES_IN_A_DOCUMENT])
                for at in range(0, len(lines), LINES_IN_A_DOCUMENT)
            )
            Path("documents.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
            direct, expected = trained("documents.jsonl", "--column", "text")
            for engine, program in engines.items():
                counting = seconds_for("-c", program)
                training, merges = trained("counts", "--counts")
                shutil.rmtree("counts") if Path("counts").is_dir() else Path("counts").unlink()
                same = f"all {len(merges):,}" if merges == expected else "NO"
                print(
                    f"| {corpus.stem} | {direct:.1f} s | {engine} | {counting:.1f} s "
                    f"| {training:.1f} s | {same} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
