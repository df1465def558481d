"""A trained tokenizer in a project file: its recipe, its settings, and the record of its training.

A recipe is a tokenizer's pre-tokenizer and alphabet. What the model learned is saved and loaded by its own
row in the table of models. Fields that are read with a default were added in a later version of the format.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.pipeline.pre_tokenizer import PreTokenizer
from bpe_explorer.core.recipe import Recipe
from bpe_explorer.core.settings import DEFAULT_MODEL, Settings
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.alphabet import Alphabet
from bpe_explorer.core.tokens.model_kind import ModelKind
from bpe_explorer.core.tokens.units import Units
from bpe_explorer.core.training.corpus_stats import CorpusStats
from bpe_explorer.core.training.parity_record import ParityRecord
from bpe_explorer.core.training.result import StopReason, Training
from bpe_explorer.model_table.saved import Arrays
from bpe_explorer.model_table.table import model_named, row_of
from bpe_explorer.project.bpex.checks import Fields, optional, require, strings, typed


def recipe_fields(recipe: Recipe) -> Fields:
    return {
        "pattern": recipe.pre_tokenizer.pattern,
        "word_pattern": recipe.pre_tokenizer.word_pattern,
        "drops_whitespace": recipe.pre_tokenizer.drops_whitespace,
        "normalisers": recipe.pre_tokenizer.normalisers,
        "units": recipe.alphabet.units,
        "characters": recipe.alphabet.characters,
        "specials": recipe.alphabet.specials,
        "model": recipe.model.name,
    }


def tokenizer_in(fields: Fields, arrays: Arrays) -> Tokenizer:
    """Build the tokenizer again, from the fields of its recipe and the arrays that its model saved."""
    model = _model_in(fields)
    units = Units(fields["units"])
    require(units in model.units, f"the {model.name} model cannot start from {units}")
    specials = strings(fields["specials"])
    pre_tokenizer = PreTokenizer(
        typed(fields["pattern"], str),
        drops_whitespace=typed(fields.get("drops_whitespace", units.marks_word_ends), bool),
        specials=specials,
        normalisers=strings(fields.get("normalisers", [])),
        cuts_after_hash=model.marks_inner_symbols,
        word_pattern=optional(fields.get("word_pattern"), str),
    )
    alphabet = Alphabet(model, units, typed(fields["characters"], str), specials)
    return row_of(model).load(Recipe(pre_tokenizer, alphabet), arrays)


def settings_fields(settings: Settings) -> Fields:
    return {
        "preset": settings.preset,
        "pattern": settings.pattern,
        "ties": settings.ties,
        "vocabulary_size": settings.vocabulary_size,
        "merges": settings.merges,
        "min_count": settings.min_count,
        "specials": settings.specials,
        "normalisers": settings.normalisers,
        "model": settings.model.name,
        "max_token_bytes": settings.max_token_bytes,
        "whole_characters": settings.whole_characters,
        "super_from": settings.super_from,
    }


def settings_in(fields: Fields) -> Settings:
    return Settings.of(
        preset=typed(fields["preset"], str),
        pattern=typed(fields["pattern"], str),
        ties=typed(fields["ties"], str),
        model=_model_in(fields),
        vocabulary_size=typed(fields["vocabulary_size"], int),
        merges=optional(fields["merges"], int),
        min_count=typed(fields["min_count"], int),
        specials=strings(fields["specials"]),
        normalisers=strings(fields.get("normalisers", [])),
        max_token_bytes=optional(fields.get("max_token_bytes"), int),
        whole_characters=typed(fields.get("whole_characters", False), bool),
        super_from=optional(fields.get("super_from"), int),
    )


def training_fields(training: Training) -> Fields:
    return {
        "settings": settings_fields(training.settings),
        "stop": training.stop,
        "unknown": training.unknown,
        "first_stage_steps": training.first_stage_steps,
    }


def training_arrays(training: Training) -> Arrays:
    """Return what training recorded beyond the counts and totals, which any corpus has."""
    arrays: dict[str, NDArray[Any]] = {"merge_tied.u8": training.tied}
    if training.part_counts is not None:
        arrays["merge_part_counts.i64"] = training.part_counts
    if training.parity:
        arrays["merge_languages.i32"] = training.parity.choosers
        arrays["language_costs.i64"] = training.parity.costs
    return arrays


def training_in(stats: CorpusStats, fields: Fields, arrays: Arrays) -> Training:
    """Return the training whose counts and totals are `stats`, with the rest of its record."""
    tokenizer = stats.tokenizer
    settings = settings_in(fields["settings"])
    require(
        tokenizer.recipe and tokenizer.recipe.model is settings.model, "its history does not fit its merges"
    )
    tied = arrays["merge_tied.u8"] != 0
    require(len(tied) == tokenizer.last_step, "its history does not fit its merges")
    every_count = [stats.totals, stats.counts]
    part_counts = None
    if settings.model.merges_by_score:
        part_counts = arrays["merge_part_counts.i64"].reshape(tokenizer.last_step, 2)
        every_count.append(part_counts.ravel())
    require((np.concatenate(every_count) > 0).all(), "its history holds an impossible count")
    return Training(
        tokenizer,
        stats.cut,
        counts=stats.counts,
        totals=stats.totals,
        settings=settings,
        tied=tied,
        stop=StopReason(fields["stop"]),
        part_counts=part_counts,
        unknown=typed(fields.get("unknown", 0), int),
        first_stage_steps=_first_stage_steps_in(fields, stats, settings),
        parity=_parity_in(stats, arrays) if stats.pieces.languages else None,
    )


def _first_stage_steps_in(fields: Fields, stats: CorpusStats, settings: Settings) -> int | None:
    """Return the length of SuperBPE's first stage, or None for any other training."""
    if settings.super_from is None:
        return None
    steps = typed(fields["first_stage_steps"], int)
    require(0 <= steps <= stats.tokenizer.last_step, "its first stage does not fit its merges")
    require(stats.pieces.words, "it lacks the words of its first stage")
    return steps


def _parity_in(stats: CorpusStats, arrays: Arrays) -> ParityRecord:
    names = tuple(language.name for language in stats.pieces.languages)
    last_step = stats.tokenizer.last_step
    choosers = arrays["merge_languages.i32"]
    costs = arrays["language_costs.i64"]
    is_complete = len(choosers) == last_step and len(costs) == (last_step + 1) * len(names)
    require(is_complete, "its history does not fit its merges")
    require(((choosers >= 0) & (choosers < len(names))).all(), "a merge was chosen by an unknown language")
    require(costs.min() > 0, "its history holds an impossible count")
    return ParityRecord(names, choosers, costs.reshape(last_step + 1, len(names)))


def _model_in(fields: Fields) -> ModelKind:
    """Return the saved kind of model. Up to format 4 there was only BPE, and so no field for it."""
    return model_named(typed(fields.get("model", DEFAULT_MODEL.name), str))
