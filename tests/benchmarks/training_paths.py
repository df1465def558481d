"""Training off the main path: python tests/benchmarks/training_paths.py CORPUS...

A custom pattern should take at most 0.8 times rustbpe's time. A folder of 20,000 files of 500 bytes should
take at most 4 times that of the same text in one file. The last table shows what chardet costs on the main
path. Each time is of a whole process, and is the median of several that take turns.
With --cpu it is processor time, which suits a busy machine.
"""

import argparse
import statistics
import tempfile
from functools import partial
from pathlib import Path

import platformdirs
from peers import OURS, Race, cleaned, row
from processes import SIZE, measure

from bpe_explorer.core.base import utf8
from bpe_explorer.core.pipeline.patterns import source_of
from bpe_explorer.core.pipeline.simple_patterns import simple_pattern

FILES = 20_000
FILE_BYTES = 500
PATTERNS = {
    "gpt4, digits in twos": source_of("gpt4").replace("{1,3}", "{1,2}"),
    "gpt4o, digits in twos": source_of("gpt4o").replace("{1,3}", "{1,2}"),
    "hyphenated words": r" ?\p{L}+(?:['-]\p{L}+)*|\p{N}{1,2}| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+",
    "gpt2, with an atomic group": source_of("gpt2").replace(r"\p{L}++", r"(?>\p{L}+)"),
    "gpt2, with a longer lookbehind": source_of("gpt2").replace("'", r"'(?<=\p{L}')"),  # this is not simple
}


def in_turns(first, second, runs):
    """Return the median seconds of each of two runners, and their ratio, as a table's cells."""
    turns = [(first()[0], second()[0]) for _ in range(runs)]
    first_seconds, second_seconds = map(statistics.median, zip(*turns, strict=True))
    return f"{first_seconds:.2f} s", f"{second_seconds:.2f} s", f"{first_seconds / second_seconds:.2f}"


def training(corpus, race):
    return ["train", corpus, "-o", race.scratch / "ours.json", "--vocab-size", str(SIZE)]


def custom_pattern(race, corpus, title, cpu):
    pattern = PATTERNS[title]
    ours = partial(measure, [*OURS, *training(corpus, race), "--pattern", pattern], cpu=cpu)
    out = race.scratch / "rustbpe.json"
    theirs = partial(race.contestant, "train_rustbpe", corpus, SIZE, pattern, out, cpu=cpu)
    cells = in_turns(ours, theirs, race.runs)
    tokens = set(race.learned("ours"))
    share_in_common = len(tokens & set(race.learned("rustbpe"))) / len(tokens)
    engine = "the matcher" if simple_pattern(pattern) else "regex"
    row(corpus.stem, title, engine, *cells, f"{share_in_common:.1%}")


def as_folder_and_file(corpus, scratch):
    """Write the start of the corpus twice: as many files, which end between characters, and as one."""
    data = corpus.read_bytes()
    folder = scratch / corpus.stem
    folder.mkdir()
    start = 0
    for number in range(FILES):
        end = utf8.character_start(data, (number + 1) * FILE_BYTES)
        if start < len(data):
            (folder / f"{number:05}.txt").write_bytes(data[start:end])
        start = end
    file = scratch / "one.txt"
    file.write_bytes(data[:start])
    return folder, file


def small_files(race, corpus, cpu):
    commands = [training(path, race) for path in as_folder_and_file(corpus, race.scratch)]
    as_it_is = [partial(measure, [*OURS, *command], cpu=cpu) for command in commands]
    row(corpus.stem, "with", *in_turns(*as_it_is, race.runs))
    run = partial(race.contestant, "ours_without_detector", folder=None, cpu=cpu)
    without_detector = [partial(run, *command) for command in commands]
    row(corpus.stem, "without", *in_turns(*without_detector, race.runs))


def one_large_file(race, corpus, cpu):
    command = [*training(corpus, race), "--preset", "gpt2"]
    out = race.scratch / "gigabpe.json"
    theirs = partial(race.contestant, "train_gigabpe", corpus, SIZE, source_of("gpt2"), out, cpu=cpu)
    as_it_is = partial(measure, [*OURS, *command], cpu=cpu)
    row(corpus.stem, "with", *in_turns(as_it_is, theirs, race.runs))
    without_detector = partial(race.contestant, "ours_without_detector", *command, folder=None, cpu=cpu)
    row(corpus.stem, "without", *in_turns(without_detector, theirs, race.runs))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--cpu", action="store_true")
    parser.add_argument("--peers", type=Path, default=platformdirs.user_cache_path("bpe-explorer-benchmarks"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        race = Race(options.peers, Path(scratch), options.runs)
        corpora = cleaned(options.corpora, race.scratch)[: len(options.corpora)]
        headings = ["Corpus", "Pattern", "Runs on", "Ours", "rustbpe", "Ratio", "Tokens that rustbpe has"]
        row(*headings, is_heading=True)
        for corpus in corpora:
            for title in PATTERNS:
                custom_pattern(race, corpus, title, options.cpu)
        row("Corpus", "chardet", f"{FILES:,} files", "One file", "Ratio", is_heading=True)
        for corpus in corpora:
            small_files(race, corpus, options.cpu)
        row("Corpus", "chardet", "One large file", "gigabpe", "Ratio", is_heading=True)
        for corpus in corpora:
            one_large_file(race, corpus, options.cpu)


if __name__ == "__main__":
    main()
