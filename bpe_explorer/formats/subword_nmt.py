"""subword-nmt's codes: a merge on each line. They have no ids, so they get those that training would give."""

import json
from dataclasses import replace

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.models.merge_list import MergeList
from bpe_explorer.core.pipeline.pre_tokenizer import PreTokenizer
from bpe_explorer.core.recipe import Recipe
from bpe_explorer.core.tokenizer import Details, Tokenizer
from bpe_explorer.core.tokens.alphabet import Alphabet
from bpe_explorer.core.tokens.units import Units
from bpe_explorer.core.tokens.vocabulary import END_OF_WORD, TokenKind
from bpe_explorer.core.training.bpe import build_bpe
from bpe_explorer.formats.long_json import field, typed
from bpe_explorer.formats.source import COMPANION, MAIN, TokenizerSource
from bpe_explorer.formats.tiktoken_ranks import fingerprint

_VERSIONS = {"0.1": Units.SEPARATE_MARKER, "0.2": Units.JOINED_MARKER}
_NO_ALPHABET = (
    "Codes hold no ids and no alphabet. The ids here are BPE Explorer's own, and a character beyond ASCII "
    "that is in no merge shows as <unk>, where subword-nmt leaves it standing alone."
)


def read_codes(source: TokenizerSource) -> Job[Tokenizer]:
    text = source.parts[MAIN].decode().replace("\r\n", "\n").replace("\r", "\n")
    lines, version = text.rstrip("\n").split("\n"), "0.1"
    if lines[0].startswith("#version:"):
        version = lines.pop(0).split()[-1].removesuffix(".0")
    if version not in _VERSIONS:
        raise UserError(f"its version is {version[:20]}, and only 0.1 and 0.2 are known")
    merges = [tuple(line.strip(" ").split(" ")) for line in lines]
    if wrong := next((at for at, pair in enumerate(merges, 1) if len(pair) != 2), None):
        raise UserError(f"merge {wrong:,}, {lines[wrong - 1][:60]!r}, is not two tokens with a space between")
    companion = source.json(COMPANION, "the .json file")
    if companion.get("codes_sha256") != fingerprint(source.parts[MAIN]):
        companion = {}
    seen = {*map(chr, range(33, 127)), *"".join(lines)} - {" "}
    characters = "".join(sorted(set(field(companion, "characters", str, "".join(seen)))))
    specials = tuple(
        typed(each, str, "a special token") for each in field(companion, "special_tokens", list, [])
    )
    pre_tokenizer = PreTokenizer(source.pattern or field(companion, "pattern", str, "spaces"), True, specials)
    recipe = Recipe(pre_tokenizer, Alphabet(Bpe.kind, _VERSIONS[version], characters, specials))
    tokenizer = yield from _with_merges(recipe, merges)
    return replace(tokenizer, details=Details(notes=(_NO_ALPHABET,) * (not companion)))


def write_codes(tokenizer: Tokenizer) -> Job[dict[str, bytes]]:
    model, vocabulary = tokenizer.model, tokenizer.vocabulary
    if not isinstance(model, Bpe) or model.by_bytes or not vocabulary.ends_word.any():
        raise UserError(
            "they hold only characters with an end-of-word marker, as in the subword-nmt and classic presets"
        )
    pattern = "spaces" if model.speller.marker is None else "whitespace"
    if (pattern := tokenizer.recipe.pre_tokenizer.pattern if tokenizer.recipe else pattern) not in (
        "spaces",
        "whitespace",
    ):
        raise UserError("subword-nmt cuts text at spaces, and this tokenizer cuts it by a pattern")
    if vocabulary.tokens.containing(END_OF_WORD.encode()).any():
        raise UserError(
            f"a token holds the characters {END_OF_WORD}, which subword-nmt would take for its marker"
        )
    lines = [f"#version: 0.{2 if model.speller.marker is None else 1}\n"]
    for step, (left, right) in enumerate(tokenizer.merges.tolist()):
        lines.append(f"{vocabulary[left].text} {vocabulary[right].text}\n")
        if step % 2000 == 0:
            yield None
    codes = "".join(lines).encode()
    known = np.flatnonzero((model.speller.ids != MISSING).any(axis=(0, 1)))
    companion = {
        "codes_sha256": fingerprint(codes),
        "pattern": pattern,
        "characters": "".join(map(chr, known.tolist())).replace(" ", ""),
        "special_tokens": [token.content for token in tokenizer.pipeline.added],
    }
    return {MAIN: codes, COMPANION: json.dumps(companion, ensure_ascii=False, indent=2).encode()}


def _with_merges(recipe: Recipe, merges: list[tuple[str, ...]]) -> Job[Tokenizer]:
    base = recipe.alphabet.vocabulary
    ids = {base[token].text: token for token in np.flatnonzero(base.kinds == TokenKind.ORDINARY).tolist()}
    makers: list[tuple[int, int]] = []  # of each new token
    results: dict[tuple[int, int], int] = {}  # of two equal lines, the first counts
    for number, (left, right) in enumerate(merges, 1):
        if missing := next((part for part in (left, right) if part not in ids), None):
            raise UserError(
                f"merge {number:,} joins {left!r} and {right!r}, but no earlier merge makes {missing!r}"
            )
        if left + right not in ids:
            ids[left + right] = len(base) + len(makers)
            makers.append((ids[left], ids[right]))
        results.setdefault((ids[left], ids[right]), ids[left + right])
        if number % 5000 == 0:
            yield None
    tokenizer = build_bpe(recipe, np.array(makers, np.int32).reshape(-1, 2))
    every = MergeList.of(np.array(list(results), np.int32), np.array(list(results.values()), np.int32))
    return replace(tokenizer, model=replace(tokenizer.model, merges=every))
