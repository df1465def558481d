"""Describes a plain tokenizer as the sections of a tokenizer.json, so that it can be exported.

A plain tokenizer is little more than an alphabet and a pattern. All that are trained here are plain, and so
are those of tiktoken. A tokenizer that was opened from a tokenizer.json keeps its own sections instead.
"""

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.recipe import Recipe
from bpe_explorer.core.tokens.units import Units
from bpe_explorer.core.tokens.vocabulary import INSIDE_WORD
from bpe_explorer.formats.hugging_face.components import byte_level, replace_regex, sequence, split
from bpe_explorer.formats.hugging_face.to_oniguruma import for_oniguruma
from bpe_explorer.formats.json_fields import Json

_PATTERNS_OF_WORDS = ("whitespace", "spaces")  # these two do nothing but cut at blanks


def recipe_sections(recipe: Recipe, marker: str) -> Json:
    """Return the sections for a tokenizer that was trained here. `marker` spells the end-of-word marker."""
    pre_tokenizer = recipe.pre_tokenizer
    units = recipe.alphabet.units
    sections = plain_sections(units, pre_tokenizer.pattern, marker, pre_tokenizer.normalisers)
    loses_whitespace = pre_tokenizer.drops_whitespace and not units.marks_word_ends
    if pre_tokenizer.cuts_after_hash or loses_whitespace:
        # WordPiece cuts after each #, so that no token starts with ## by chance.
        cuts = _cuts(pre_tokenizer.pattern, pre_tokenizer.drops_whitespace)
        if pre_tokenizer.cuts_after_hash:
            cuts.append(split("#", "MergedWithPrevious"))
            if units is Units.BYTES:
                cuts.append(byte_level(use_regex=False))
        sections["pre_tokenizer"] = sequence("pretokenizers", cuts)
        sections["decoder"] = _word_decoder(recipe)
    return sections


def _word_decoder(recipe: Recipe) -> Json | None:
    """Return the decoder for WordPiece, or for a model that loses the whitespace between words."""
    pre_tokenizer = recipe.pre_tokenizer
    if not pre_tokenizer.cuts_after_hash:
        return None  # Hugging Face then puts a space between the tokens
    if pre_tokenizer.drops_whitespace:
        return {"type": "WordPiece", "prefix": INSIDE_WORD, "cleanup": False}
    remove_prefix = replace_regex(rf"\A{INSIDE_WORD}", "")
    if recipe.alphabet.units is Units.BYTES:
        return sequence("decoders", [remove_prefix, byte_level(use_regex=False)])
    return sequence("decoders", [remove_prefix, {"type": "Fuse"}])


def plain_sections(units: Units, pattern: str, marker: str = "", normalisers: tuple[str, ...] = ()) -> Json:
    """Return the sections for these units and this pattern. `normalisers` are names such as "NFC"."""
    normalizers: list[Json] = [{"type": name} for name in normalisers]
    cuts = _cuts(pattern, drops_whitespace=units is Units.JOINED_MARKER)
    decoders: list[Json] = [{"type": "Fuse"}]
    if units is Units.BYTES:
        cuts = [byte_level(use_regex=True)] if pattern == "gpt2" else [*cuts, byte_level(use_regex=False)]
        decoders = [byte_level(use_regex=False)]
    elif units is Units.BYTE_FALLBACK:
        decoders = [{"type": "ByteFallback"}, {"type": "Fuse"}]
    elif units is Units.JOINED_MARKER:
        decoders = [{"type": "BPEDecoder", "suffix": marker}]
    elif units is Units.SEPARATE_MARKER:
        if pattern not in _PATTERNS_OF_WORDS:
            raise UserError("it can hold a separate marker only with the whitespace pattern, or with spaces")
        # Hugging Face has no separate marker. So one space is left after each word, to serve as the marker.
        blank = r"\s" if pattern == "whitespace" else r"[ \r\n]"
        not_blank = r"\S" if pattern == "whitespace" else r"[^ \r\n]"
        normalizers.append(replace_regex(rf"\A{blank}+", ""))
        normalizers.append(replace_regex(rf"{blank}+|(?<={not_blank})\z", " "))
        cuts = [split(f"{not_blank}+ ")]
        decoders = [{"type": "BPEDecoder", "suffix": marker}]
    return {
        "normalizer": sequence("normalizers", normalizers),
        "pre_tokenizer": sequence("pretokenizers", cuts),
        "post_processor": None,
        "decoder": sequence("decoders", decoders),
    }


def _cuts(pattern: str, drops_whitespace: bool) -> list[Json]:
    """Return the pre-tokenizers that cut by the pattern, and that then drop the whitespace if asked to."""
    if drops_whitespace and pattern == "spaces":
        return [split(r"[ \r\n]+", "Removed")]
    if drops_whitespace and pattern == "whitespace":
        return [{"type": "WhitespaceSplit"}]
    cuts = []
    if pattern != "none":
        cuts.append(split(for_oniguruma(pattern)))
    if drops_whitespace:
        cuts.append({"type": "WhitespaceSplit"})
    return cuts
