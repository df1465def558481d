"""A trained tokenizer in a project's file: its recipe, what it learned, and the record of that."""

from dataclasses import asdict
from typing import Any

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.packed import Flags, Packed, bounds_of
from bpe_explorer.core.models.unigram import Unigram
from bpe_explorer.core.pipeline.pre_tokenizer import PreTokenizer
from bpe_explorer.core.recipe import Recipe
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.alphabet import Alphabet, Units
from bpe_explorer.core.tokens.model_kind import ModelKind
from bpe_explorer.core.training.baselines import LONGEST_WORD
from bpe_explorer.core.training.bpe import Stop, Training
from bpe_explorer.core.training.corpus_stats import CorpusStats
from bpe_explorer.project.bpex.manifest import Members, numbers_in, require, settings_in, strings, typed


def recipe_fields(recipe: Recipe) -> dict[str, Any]:
    cutting = recipe.pre_tokenizer
    return {
        "pattern": cutting.pattern,
        "drops_whitespace": cutting.drops_whitespace,
        "normalisers": cutting.normalisers,
        **asdict(recipe.alphabet),
    }


def learned_members(tokenizer: Tokenizer, recipe: Recipe) -> dict[str, bytes]:
    model, alphabet = tokenizer.model, recipe.alphabet
    if recipe.model.has_merges:
        crosses = (
            {"merge_crosses.u8": model.merges.crosses.tobytes()}
            if recipe.model is ModelKind.BOUNDLESS
            else {}
        )
        return {"merges.i32": tokenizer.merges.astype("<i4").tobytes(), **crosses}
    tokens = tokenizer.vocabulary.tokens.part(len(alphabet), len(tokenizer.vocabulary))
    members = {
        "tokens.bin": tokens.data.tobytes(),
        "token_lengths.i64": tokens.lengths.astype("<i8").tobytes(),
    }
    if isinstance(model, Unigram):
        members["token_scores.f64"] = model.scores[alphabet.first_mergeable :].astype("<f8").tobytes()
    return members


def tokenizer_in(fields: dict[str, Any], members: Members) -> Tokenizer:
    """Up to format 4 there was only BPE."""
    units, specials = Units(fields["units"]), strings(fields["specials"])
    model = ModelKind(fields.get("model", ModelKind.BPE))
    require(model is ModelKind.BPE or not units.marks_word_ends, "only BPE has an end-of-word marker")
    require(model is not ModelKind.WORD or units is Units.CHARACTERS, "its words have no unknown token")
    pre_tokenizer = PreTokenizer(
        typed(fields["pattern"], str),
        typed(fields.get("drops_whitespace", units.marks_word_ends), bool),
        specials,
        strings(fields.get("normalisers", [])),
        cuts_after_hash=model is ModelKind.WORDPIECE,
    )
    recipe = Recipe(pre_tokenizer, Alphabet(units, typed(fields["characters"], str), specials, model))
    if model.has_merges:
        merges = np.frombuffer(members["merges.i32"], "<i4").astype(np.int32).reshape(-1, 2)
        crosses = _flags(members["merge_crosses.u8"], len(merges)) if model is ModelKind.BOUNDLESS else None
        return recipe.with_merges(merges, crosses)
    data, lengths = np.frombuffer(members["tokens.bin"], np.uint8), numbers_in(members, "token_lengths")
    in_range = ((lengths > 0) & (lengths <= LONGEST_WORD)).all()
    require(in_range and lengths.sum() == len(data), "its tokens do not match their lengths")
    scores = (
        np.frombuffer(members["token_scores.f64"], "<f8").astype(float)
        if model is ModelKind.UNIGRAM
        else None
    )
    return recipe.with_tokens(Packed(data, bounds_of(lengths)), scores)


def training_fields(training: Training) -> dict[str, Any]:
    return {"settings": asdict(training.settings), "stop": training.stop, "unknown": training.unknown}


def training_members(training: Training) -> dict[str, bytes]:
    members = {"merge_tied.u8": training.tied.astype("u1").tobytes()}
    if training.part_counts is not None:
        members["merge_part_counts.i64"] = training.part_counts.astype("<i8").tobytes()
    return members


def training_in(stats: CorpusStats, fields: dict[str, Any], members: Members) -> Training:
    settings, tokenizer = settings_in(fields["settings"]), stats.tokenizer
    if not tokenizer.recipe or tokenizer.recipe.model is not settings.model:
        raise UserError("its history does not fit its merges")
    tied, part_counts = _flags(members["merge_tied.u8"], tokenizer.last_step), None
    counts = [stats.totals, stats.counts]
    if settings.model is ModelKind.WORDPIECE:
        counts.append(part_counts := numbers_in(members, "merge_part_counts").reshape(tokenizer.last_step, 2))
    require(all(each.min(initial=1) > 0 for each in counts), "its history holds an impossible count")
    surveyed = tokenizer, stats.pieces, stats.counts, stats.totals, stats.pieces.total_bytes
    learned = tokenizer.recipe, settings, tied, Stop(fields["stop"])
    return Training(
        *surveyed, *learned, part_counts=part_counts, unknown=typed(fields.get("unknown", 0), int)
    )


def _flags(data: bytes, merges: int) -> Flags:
    require(len(data) == merges, "its history does not fit its merges")
    flags: Flags = np.frombuffer(data, np.uint8) != 0
    return flags
