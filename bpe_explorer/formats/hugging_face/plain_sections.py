"""The sections of a tokenizer.json for a tokenizer that is no more than an alphabet and a pattern."""

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.recipe import Recipe
from bpe_explorer.core.tokens.units import Units
from bpe_explorer.core.tokens.vocabulary import INSIDE_WORD
from bpe_explorer.formats.hugging_face.components import byte_level, replace, sequence, split
from bpe_explorer.formats.hugging_face.to_oniguruma import for_oniguruma
from bpe_explorer.formats.long_json import Json


def recipe_sections(recipe: Recipe, marker: str) -> Json:
    cutting, units = recipe.pre_tokenizer, recipe.alphabet.units
    sections = plain_sections(units, cutting.pattern, marker, cutting.normalisers)
    drops_unmarked_whitespace = cutting.drops_whitespace and not units.marks_word_ends
    if not cutting.cuts_after_hash and not drops_unmarked_whitespace:
        return sections
    cuts = _cuts(cutting.pattern, cutting.drops_whitespace)
    decoders: list[Json] = [byte_level(use_regex=False) if units is Units.BYTES else {"type": "Fuse"}]
    if cutting.cuts_after_hash:
        cuts += [split("#", "MergedWithPrevious"), *[byte_level(use_regex=False)] * (units is Units.BYTES)]
        decoders.insert(0, replace("", Regex=rf"\A{INSIDE_WORD}"))
    if cutting.drops_whitespace:
        decoders = [{"type": "WordPiece", "prefix": INSIDE_WORD, "cleanup": False}] * cutting.cuts_after_hash
    return sections | {
        "pre_tokenizer": sequence("pretokenizers", cuts),
        "decoder": sequence("decoders", decoders),
    }


def plain_sections(units: Units, pattern: str, marker: str = "", normalisers: tuple[str, ...] = ()) -> Json:
    rewritings: list[Json] = [{"type": name} for name in normalisers]
    decoders: list[Json] = [{"type": "Fuse"}]
    cuts = _cuts(pattern, units is Units.JOINED_MARKER)
    if units is Units.BYTES:
        cuts = [byte_level(use_regex=True)] if pattern == "gpt2" else [*cuts, byte_level(use_regex=False)]
        decoders = [byte_level(use_regex=False)]
    elif units is Units.BYTE_FALLBACK:
        decoders = [{"type": "ByteFallback"}, *decoders]
    elif units is Units.JOINED_MARKER:
        decoders = [{"type": "BPEDecoder", "suffix": marker}]
    elif units is Units.SEPARATE_MARKER:
        if pattern not in ("whitespace", "spaces"):
            raise UserError("it can hold a separate marker only with the whitespace pattern, or with spaces")
        # Exactly one space is left after each word, and that space is the marker.
        blank, other = (r"\s", r"\S") if pattern == "whitespace" else (r"[ \r\n]", r"[^ \r\n]")
        rewritings += [replace("", Regex=rf"\A{blank}+"), replace(" ", Regex=rf"{blank}+|(?<={other})\z")]
        cuts = [split(f"{other}+ ")]
        decoders = [{"type": "BPEDecoder", "suffix": marker}]
    return {
        "normalizer": sequence("normalizers", rewritings),
        "pre_tokenizer": sequence("pretokenizers", cuts),
        "post_processor": None,
        "decoder": sequence("decoders", decoders),
    }


def _cuts(pattern: str, drops_whitespace: bool) -> list[Json]:
    cuts: list[Json] = [] if pattern == "none" else [split(for_oniguruma(pattern))]
    if not drops_whitespace:
        return cuts
    words = split(r"[ \r\n]+", "Removed") if pattern == "spaces" else {"type": "WhitespaceSplit"}
    return [*cuts * (pattern not in ("whitespace", "spaces")), words]
