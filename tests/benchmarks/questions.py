"""How long the follow-up questions take on a trained tokenizer, and a fork beside the merge loop alone.

python tests/benchmarks/questions.py CORPUS...
"""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from processes import SIZE, unpacked

from bpe_explorer.analysis.corpus_replay import gather_evidence, replay_corpus
from bpe_explorer.analysis.next_pairs import next_pairs
from bpe_explorer.analysis.tokens.story import story_of
from bpe_explorer.analysis.why.explanation import explain
from bpe_explorer.analysis.why_not.expected_split import Expected
from bpe_explorer.analysis.why_not.obstacles import verdicts_on
from bpe_explorer.analysis.why_not.remedies import remedies_for
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.training.bpe import build_bpe
from bpe_explorer.core.training.loop_setup import SpelledPieces, start_loop
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.model_table.table import explainer_for
from bpe_explorer.project.forking import fork_jobs
from bpe_explorer.project.training import train_project

BANNED_STEPS = (1, 100, 1000, 10_000)


def milliseconds(job):
    started = time.perf_counter()
    finish(job)
    return 1000 * (time.perf_counter() - started)


def spread(jobs):
    times = list(map(milliseconds, jobs))
    return f"{statistics.median(times):.0f} / {max(times):.0f} ms"


def merge_loop_alone(training):
    """From the counted pieces to the last merge, with nothing kept or shown."""
    start, pieces, goal = (
        build_bpe(training.recipe, training.tokenizer.merges[:0]),
        training.pieces,
        len(training.counts),
    )
    stretches = SpelledPieces.in_alphabet(pieces.pieces, start.model.speller)
    loop = yield from start_loop(start, pieces, stretches, training.settings, goal)
    assert loop.run(np.zeros((goal, 5), np.int64).data, 2**62) == goal


def questions(project, corpus):
    tokenizer, rng, evidence = project.tokenizer, random.Random(1), finish(gather_evidence(corpus))
    # Two of the corpus's words run together make one that it lacks, whose boundaries cost most to explain.
    pieces = [piece.strip() for piece in project.stats.pieces.pieces if 4 < len(piece) < 16 and piece.strip()]
    words = [b" " + b"".join(rng.sample(pieces, 2)) for _ in range(100)]
    steps = np.geomspace(1, tokenizer.last_step, 30).astype(int).tolist()

    def why(word):
        trace = yield from tokenizer.trace(word)
        yield from explain(explainer_for(tokenizer, trace, evidence), 0, len(trace.symbols), 0)

    def why_not(word):
        trace = yield from tokenizer.trace(word)
        expected = Expected((0, len(word) // 2, len(word)))
        yield from verdicts_on(explainer_for(tokenizer, trace, evidence), expected, tokenizer.last_step)
        yield from remedies_for(tokenizer, trace, expected, tokenizer.last_step)

    return [
        spread(map(why, words)),
        spread(map(why_not, words)),
        spread(story_of(tokenizer, tokenizer.id_made_at(step), corpus) for step in steps),
        spread(next_pairs(corpus, step - 1, 30) for step in steps),
    ]


def forks(project, corpus, runs):
    alone, banned = [], {step: [] for step in BANNED_STEPS}
    for _ in range(runs):
        alone.append(milliseconds(merge_loop_alone(project.training)))
        for step, times in banned.items():
            times.append(milliseconds(fork_jobs.ban(project, step, corpus)))
    loop = statistics.median(alone)
    return [f"{loop:.0f} ms", *(f"{statistics.median(times) / loop:.2f}" for times in banned.values())]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    titles = [
        "Corpus",
        "Why",
        "Why not",
        "Story",
        "Next pairs",
        "Merge loop",
        *(f"Ban {step:,}" for step in BANNED_STEPS),
    ]
    print("| " + " | ".join(titles) + " |\n" + "|---" * len(titles) + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for path in (unpacked(corpus, Path(scratch)) for corpus in options.corpora):
            project = finish(
                train_project(Corpus.of_files([path]), Settings.of("gpt2", vocabulary_size=SIZE))
            )
            corpus = finish(replay_corpus(project.stats))
            print(
                "| "
                + " | ".join([path.stem, *questions(project, corpus), *forks(project, corpus, options.runs)])
                + " |"
            )


if __name__ == "__main__":
    main()
