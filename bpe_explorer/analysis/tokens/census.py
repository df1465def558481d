"""Every token of a vocabulary: what kind it is, how often a corpus uses it, and how to find it."""

import time
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import regex

from bpe_explorer.analysis.corpus_replay import CorpusReplay
from bpe_explorer.analysis.tokens.family import own_symbols
from bpe_explorer.analysis.tokens.search import tokens_with
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Flags, Ints, Packed, bounds_of, concatenated, strides
from bpe_explorer.core.encoding.sections import run_whole
from bpe_explorer.core.pipeline.patterns import compile_pattern
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.pipeline.splitters import Splitter
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import SPACE
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.core.trace import NEVER

SCRIPTS = (
    "Latin Cyrillic Greek Armenian Georgian Hebrew Arabic Devanagari Bengali Gurmukhi Gujarati Oriya Tamil "
    "Telugu Kannada Malayalam Sinhala Thai Lao Khmer Myanmar Tibetan Ethiopic Han Hiragana Katakana Hangul"
)
STEPPING_STONE_SHARE = 0.1
_SEARCH_SECONDS = 3
_BATCH = 5000


class Trait(StrEnum):
    DIGITS = "With digits"
    WHITESPACE = "Only whitespace"
    PARTIAL = "Partial UTF-8"
    SPECIAL = "Special or added"
    UNREACHABLE = "Unreachable"
    UNUSED = "Unused in the corpus"
    STEPPING_STONE = "Stepping stones"


class Order(StrEnum):
    ID = "id"
    LENGTH = "length"
    STEP = "step"
    FREQUENCY = "frequency"


@dataclass(frozen=True, eq=False)
class Census:
    """All is by id, and of the finished tokenizer."""

    tokenizer: Tokenizer
    traits: dict[Trait, Flags]
    scripts: dict[str, Flags]  # those that occur
    frequencies: Ints | None = None

    def find(
        self, query: str, trait: Trait | None, script: str | None, order: Order | None, descending: bool
    ) -> Job[Ints]:
        """Without an order, what the query names exactly comes first."""
        tokenizer = self.tokenizer
        kept = tokenizer.vocabulary.kinds != TokenKind.GAP
        kept &= self.traits[trait] if trait else True
        kept &= self.scripts[script] if script else True
        if len(query) > 2 and query[0] == query[-1] == "/":
            found = yield from _matching(tokenizer.vocabulary.tokens, np.flatnonzero(kept), query[1:-1])
        else:
            found = tokens_with(tokenizer, query)
            found = found[kept[found]]
        if order is None:
            return found
        found = np.sort(found)
        keys = {
            Order.LENGTH: tokenizer.vocabulary.tokens.lengths,
            Order.STEP: tokenizer.first_steps,
            Order.FREQUENCY: self.frequencies,
        }.get(order)
        values = (found if keys is None else keys[found]).astype(np.int64)
        return found[np.argsort(-values if descending else values, kind="stable")]


def census_of(tokenizer: Tokenizer) -> Job[Census]:
    vocabulary = tokenizer.vocabulary
    codes, owners = yield from _characters(vocabulary.tokens)
    distinct = "".join(map(chr, np.flatnonzero(np.bincount(codes)).tolist()))

    def having(characters: str) -> Flags:
        chosen = utf8.code_points("".join(regex.findall(characters, distinct)))
        found = np.zeros(len(vocabulary), np.bool_)
        found[owners[np.isin(codes, chosen, kind="table")] if len(chosen) else []] = True
        return found

    scripts = {}
    for script in SCRIPTS.split():
        scripts[script] = having(rf"\p{{Script={script}}}")
        yield None
    scripts["Emoji"] = having(r"\p{Emoji_Presentation}")
    partial = having("[\udc80-\udcff]")
    traits = {
        Trait.DIGITS: having(r"\p{N}"),
        Trait.WHITESPACE: ~having(r"\S") & (vocabulary.tokens.lengths > 0),
        Trait.PARTIAL: partial,
        Trait.SPECIAL: np.isin(vocabulary.kinds, (TokenKind.SPECIAL, TokenKind.ADDED)),
        Trait.UNREACHABLE: (yield from _unreachable(tokenizer, partial)),
    }
    return Census(tokenizer, traits, {script: found for script, found in scripts.items() if found.any()})


def with_corpus(census: Census, corpus: CorpusReplay) -> Job[Census]:
    tokenizer, stats = census.tokenizer, corpus.stats
    replay = corpus.replay
    frequencies, made = (
        (yield from corpus.token_counts(tokenizer.last_step)),
        np.zeros(len(tokenizer.vocabulary), np.int64),
    )
    for first, stop in strides(corpus.bounds):
        weights = np.repeat(stats.pieces.counts[first:stop], np.diff(corpus.bounds[first : stop + 1]))
        turns = replay.turns[corpus.bounds[first] : corpus.bounds[stop]]
        np.add.at(made, replay.made[turns[turns < NEVER]], weights[turns < NEVER])
        yield None
    steps, joins = stats.superjoins
    for counts in (made, frequencies):
        counts[tokenizer.model.merges.results[steps - 1]] += joins
    np.subtract.at(frequencies, tokenizer.merges[steps - 1], joins[:, None])
    is_merged = tokenizer.first_steps > 0
    traits = {
        Trait.UNUSED: (frequencies == 0) & ~census.traits[Trait.SPECIAL],
        Trait.STEPPING_STONE: is_merged & (made > 0) & (frequencies <= STEPPING_STONE_SHARE * made),
    }
    return Census(tokenizer, census.traits | traits, census.scripts, frequencies)


def _characters(tokens: Packed) -> Job[tuple[Ints, Ints]]:
    """Every token's code points, and whose each is."""
    codes, owners = [], []
    for first, stop in strides(tokens.bounds):
        part = tokens.part(first, stop)
        # A stray byte after each token keeps its neighbours' bytes from reading as one character.
        decoded = utf8.decode_code_points(np.insert(part.data, part.bounds[1:], 0xFF))
        offsets, ends = bounds_of(utf8.byte_widths(decoded))[:-1], part.bounds[1:] + np.arange(len(part))
        whose = np.searchsorted(ends, offsets)
        is_own = offsets != ends[whose]
        codes.append(decoded[is_own])
        owners.append(first + whose[is_own])
        yield None
    return concatenated(codes), concatenated(owners)


def _unreachable(tokenizer: Tokenizer, partial: Flags) -> Job[Flags]:
    """Its own text, taken as it stands in a word, is cut or is merged into other tokens."""
    model, vocabulary = tokenizer.model, tokenizer.vocabulary
    asked = vocabulary.kinds == TokenKind.ORDINARY
    asked[model.merges.results[model.merges.crosses]] = False  # a superword is meant to be cut
    # A marker is no part of the text, and the pre-tokenizer never meets a part of a character by itself.
    keys = vocabulary.tokens if tokenizer.marks_word_ends else model.lexicon.keys
    keys = keys.only((asked & ~partial & ~vocabulary.continues_word)[: len(keys)])
    pieces = Pieces.of(keys)
    for stage in tokenizer.pipeline.pre_tokenizers:
        pieces = (yield from stage.apply(pieces)) if isinstance(stage, Splitter) else pieces
    owners = np.searchsorted(keys.bounds, pieces.starts, "right") - 1
    missed = np.bincount(owners, minlength=len(vocabulary)) > 1
    if not model.replays_merges:
        outcome = yield from run_whole(model, keys.take(tried := np.flatnonzero(keys.lengths)))
        missed[tried] |= np.diff(outcome.bounds) > 1
    elif not model.looks_up:
        symbols, bounds = yield from own_symbols(tokenizer)
        replay = yield from model.merges.replay(symbols, bounds)
        missed |= np.diff(bounds_of(replay.closes >= NEVER)[bounds]) != 1
    unreachable: Flags = missed & asked
    return unreachable


def _matching(tokens: Packed, among: Ints, source: str) -> Job[Ints]:
    pattern, spent = compile_pattern(f"(?:{source.replace(SPACE, ' ')})"), 0.0
    found: list[bool] = []
    for at in range(0, len(among), _BATCH):
        started, texts = time.monotonic(), map(utf8.to_text, tokens.take(among[at : at + _BATCH]))
        try:
            for text in texts:
                left = _SEARCH_SECONDS - spent - (time.monotonic() - started)
                found.append(bool(pattern.search(text, timeout=max(1e-6, left))))
        except TimeoutError:
            raise UserError(f"That pattern takes over {_SEARCH_SECONDS} seconds to search with.") from None
        spent += time.monotonic() - started
        yield None
    return among[np.array(found, np.bool_)]
