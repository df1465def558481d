"""How long a word's whole explanation takes, with its summary, at 32,768 tokens. The target is 50 ms.

python tests/benchmarks/summary.py CORPUS
"""

import argparse
import random
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from processes import SIZE, unpacked

from bpe_explorer.analysis.corpus_replay import evidence_from
from bpe_explorer.analysis.why.explanation import explain
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.settings import Settings
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.model_table.table import explainer_for
from bpe_explorer.project.training import train_project

TARGET_MILLISECONDS = 50
FOREIGN_WORDS = ["🍓", " 👍🏽", " पानी", "नमस्ते", "你好世界", " 1048576", "getUserName()", " naïve"]


def words_to_explain(project):
    """Return words of the corpus, the same in other forms, words that it lacks, and foreign ones."""
    rng = random.Random(1)
    pieces = [piece for piece in project.stats.pieces.pieces if 4 < len(piece) < 16 and piece.strip()]
    common = rng.sample(pieces[:5000], 100)
    return [
        *rng.sample(pieces, 200),
        *(piece.strip() for piece in common),
        *(piece.upper() for piece in common),
        *(piece + rng.choice(pieces).strip() for piece in common),
        *(word.encode() for word in FOREIGN_WORDS),
    ]


def timed_summary(tokenizer, evidence, word):
    """Return the word's main cause, and the milliseconds from its text to its whole explanation."""
    started = time.perf_counter()
    trace = finish(tokenizer.trace(word))
    explained = finish(explain(explainer_for(tokenizer, trace, evidence), 0, len(trace.symbols), 0))
    return explained.summary_at(tokenizer.last_step).cause, 1000 * (time.perf_counter() - started)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--runs", type=int, default=3, help="for each word, of which the quickest counts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Corpus.of_files([unpacked(options.corpus, Path(scratch))])
        project = finish(train_project(corpus, Settings.of("gpt2", vocabulary_size=SIZE)))
    tokenizer = project.tokenizer

    started = time.perf_counter()
    evidence = finish(evidence_from(project.stats))
    print(f"Once for each tokenizer, counting and training further: {time.perf_counter() - started:.2f} s\n")

    milliseconds = defaultdict(list)
    for word in words_to_explain(project):
        runs = [timed_summary(tokenizer, evidence, word) for _ in range(options.runs)]
        cause, least = min(runs)
        milliseconds[cause].append(least)

    print("| Cause | Words | Median | Slowest |\n|---|---|---|---|")
    for cause, times in milliseconds.items():
        print(f"| {cause} | {len(times)} | {statistics.median(times):.1f} ms | {max(times):.1f} ms |")
    slowest = max(map(max, milliseconds.values()))
    print(f"\nThe slowest took {slowest:.0f} ms, and the target is {TARGET_MILLISECONDS} ms.")


if __name__ == "__main__":
    main()
