"""The parity-aware trainer of tokenizers, for the tests and the benchmark to compare ours with."""

import json
import lzma
import os
from pathlib import Path

import numpy as np
from support import PUBLISHED_PATTERNS
from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers

from bpe_explorer.core.base.job import finish
from bpe_explorer.core.training.bpe import build_bpe
from bpe_explorer.core.training.loop_setup import SpelledPieces, start_loop
from bpe_explorer.core.training.record import COLUMNS, COUNT

# Of each file's lines, these are trained on, these steer the training, and these are held out.
PARTS = {"train": slice(0, 1400), "parallel": slice(1400, 1700), "held-out": slice(1700, None)}


def parallel_folder():
    folder = os.environ.get("BPE_EXPLORER_PARALLEL")
    return Path(folder) if folder else None


def split_parallel_folder(target, names):
    """Write the PARTS of each language's file, and return a list of paths for each part."""
    for name in names:
        with lzma.open(parallel_folder() / f"{name}.txt.xz", "rt", encoding="utf-8") as file:
            lines = file.readlines()
        for part, chosen in PARTS.items():
            (target / part).mkdir(exist_ok=True)
            (target / part / f"{name}.txt").write_text("".join(lines[chosen]), "utf-8")
    return [[target / part / f"{name}.txt" for name in names] for part in PARTS]


def peer_trained(corpora, parallels, merges):
    """Train as our preset gpt4o does."""
    tokenizer = Tokenizer(models.BPE())
    cut = pre_tokenizers.Split(Regex(PUBLISHED_PATTERNS["gpt4o"]), "isolated")
    as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([cut, as_bytes])
    trainer = trainers.ParityBpeTrainer(
        num_merges=merges, min_frequency=2, initial_alphabet=as_bytes.alphabet(), show_progress=False
    )

    def texts_in(paths):
        return [iter([path.read_text("utf-8")]) for path in paths]

    trainer.train_from_iterator(tokenizer, texts_in(corpora), texts_in(parallels))
    return tokenizer


def held_out_ratio(encode, paths):
    """Return the costliest language's tokens over the cheapest's."""
    costs = [len(encode(path.read_text("utf-8"))) for path in paths]
    return max(costs) / min(costs)


def follow_up_to_ties(project, peer):
    """Return for how many of the peer's merges ours would have been the same, had the ties gone its way.

    Each must be a most frequent pair of the costliest language that has any left.
    The peer's bytes have the same ids as ours.
    """
    training = project.training
    ids = peer.get_vocab()
    merges = [(ids[left], ids[right]) for left, right in json.loads(peer.to_str())["model"]["merges"]]
    start = build_bpe(training.recipe, project.tokenizer.merges[:0])

    def loop_for(pieces):
        spelled = SpelledPieces.in_alphabet(pieces.pieces, training.recipe.alphabet.speller)
        return finish(start_loop(start, pieces, spelled, training.settings, len(merges), floor=1))

    def count_and_merge(loop, pair):
        row = np.zeros(COLUMNS, np.int64)
        loop.force(*pair, row.data)
        return row[COUNT]

    corpora = [loop_for(language.pieces) for language in training.pieces.languages]
    parallels = [loop_for(language.parallel) for language in training.pieces.languages]
    for followed, pair in enumerate(merges):
        best_counts = [loop.best_count_left() for loop in corpora]
        able = [language for language, best in enumerate(best_counts) if best >= training.settings.min_count]
        highest_cost = max(parallels[language].total for language in able)
        costliest = [language for language in able if parallels[language].total == highest_cost]
        counts = [count_and_merge(loop, pair) for loop in corpora + parallels]
        if not any(counts[language] == best_counts[language] for language in costliest):
            return followed
    return len(merges)
