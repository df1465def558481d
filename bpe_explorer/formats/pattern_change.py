"""Gives a tokenizer another pattern, both to cut by and to export."""

from contextlib import suppress
from dataclasses import replace

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.pipeline.pipeline import cut_by
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.units import Units
from bpe_explorer.formats.hugging_face.plain_sections import plain_sections


def pattern_of(tokenizer: Tokenizer) -> str | None:
    """None unless one pattern does all the cutting, and so can be changed."""
    if tokenizer.recipe:
        return tokenizer.recipe.pre_tokenizer.pattern
    return replace(tokenizer.pipeline, normalisers=()).only_pattern if tokenizer.model.by_bytes else None


def with_pattern(tokenizer: Tokenizer, pattern: str) -> Tokenizer:
    if tokenizer.recipe:
        recipe = replace(
            tokenizer.recipe, pre_tokenizer=replace(tokenizer.recipe.pre_tokenizer, pattern=pattern)
        )
        return replace(tokenizer, pipeline=recipe.pre_tokenizer.pipeline, recipe=recipe)
    if pattern_of(tokenizer) is None:
        raise UserError("This tokenizer is not cut by one pattern, so there is none to change.")
    sections = None
    with suppress(UserError):  # a pattern that Hugging Face cannot read is refused only by an export
        cut = {"pre_tokenizer": plain_sections(Units.BYTES, pattern)["pre_tokenizer"]}
        sections = tokenizer.details.sections and {**tokenizer.details.sections, **cut}
    pipeline = replace(tokenizer.pipeline, pre_tokenizers=cut_by(pattern))
    return replace(tokenizer, pipeline=pipeline, details=replace(tokenizer.details, sections=sections))
