"""How each family of tokenizers treats a `vocab.json` and `merges.txt`, which hold only the model.

The library transformers has a class for each family, such as GPT2Tokenizer. What those classes do to a text
is described here as the sections of a tokenizer.json.
"""

from contextlib import suppress

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.tokenizer import Template
from bpe_explorer.core.tokens.vocabulary import END_OF_WORD
from bpe_explorer.formats.bare_vocabulary import post_processor_around
from bpe_explorer.formats.hugging_face.components import (
    byte_level,
    replace_regex,
    replace_string,
    sequence,
    split,
)
from bpe_explorer.formats.hugging_face.listing import ModelListing
from bpe_explorer.formats.hugging_face.templates import post_processor_for
from bpe_explorer.formats.hugging_face.to_oniguruma import for_oniguruma
from bpe_explorer.formats.json_fields import Json, field
from bpe_explorer.formats.settings_files import content_of
from bpe_explorer.formats.source import MODEL_CONFIG, PatternNeeded, TokenizerSource

LIKE_ROBERTA = ("roberta", "bart", "longformer", "led", "mvp")
_LIKE_GPT2 = ("", "gpt2", "gptneo", "gptj", "opt", "codegen", "whisper", "pretrained", "gptbigcode", "phi")
CLIP_PATTERN = r"<\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+"


def family_of(source: TokenizerSource) -> str:
    """Return the family that the settings name, such as "gpt2" for GPT2TokenizerFast, or "" for none."""
    name = field(source.config, "tokenizer_class", str, "")
    if not name:
        with suppress(UserError):  # A damaged config.json gets a note elsewhere.
            name = field(source.json(MODEL_CONFIG), "model_type", str, "")
    return regex.sub(r"tokenizer(fast)?|[-_]", "", name.lower())


def byte_sections(source: TokenizerSource, listing: ModelListing, family: str) -> Json:
    """Return the sections for a byte-level vocabulary. Each family is GPT-2 with a few changes."""
    config = source.config
    normalizers: list[Json] = []
    template = Template(_wanted_id(listing, config, "bos_token"), _wanted_id(listing, config, "eos_token"))
    post_processor = post_processor_for(template, lambda token: listing.names[token].decode())
    cuts = [byte_level(use_regex=True, add_prefix_space=field(config, "add_prefix_space", bool, False))]
    if family == "clip":
        normalizers = [{"type": "NFC"}, replace_regex(r"\s+", " "), {"type": "Lowercase"}]
        cuts = [split(CLIP_PATTERN, "Removed", invert=True), byte_level(use_regex=True)]
        post_processor = post_processor_around(listing, "<|startoftext|>", "<|endoftext|>")
    elif family.startswith("qwen"):
        normalizers = [{"type": "NFC"}]
        cuts = [split(for_oniguruma("qwen2")), byte_level(use_regex=False)]
    elif family in LIKE_ROBERTA:
        post_processor = post_processor_around(listing, "<s>", "</s>")
    elif family not in _LIKE_GPT2 and not source.pattern:
        raise PatternNeeded(
            f"its config names the tokenizer {family[:40]!r}, whose pattern is not in the files"
        )
    if source.pattern:
        cuts = [split(for_oniguruma(source.pattern)), byte_level(use_regex=False)]

    decoders = [byte_level(use_regex=True)]
    if listing.suffix:
        decoders.append(replace_string(END_OF_WORD, " "))
        decoders.append({"type": "Strip", "content": " ", "start": 0, "stop": 1})
    return {
        "normalizer": sequence("normalizers", normalizers),
        "pre_tokenizer": sequence("pretokenizers", cuts),
        "post_processor": post_processor,
        "decoder": sequence("decoders", decoders),
    }


def _wanted_id(listing: ModelListing, config: Json, role: str) -> tuple[int, ...]:
    """Return the id of the token with this role if the config asks to add it to each text, or else no id."""
    token_id = listing.id_of(content_of(config.get(role)) or "<|endoftext|>")
    if token_id is not None and field(config, f"add_{role}", bool, False):
        return (token_id,)
    return ()


def character_sections(source: TokenizerSource, listing: ModelListing) -> Json:
    """Return the sections for a vocabulary of characters. It has no family, so the user gives a pattern."""
    if not source.pattern:
        raise PatternNeeded(
            "its tokens are characters, not GPT-2's bytes, and the files do not say how text is cut"
        )
    cuts = [split(for_oniguruma(source.pattern))]
    if listing.id_of(" ") is None:
        cuts.append({"type": "WhitespaceSplit"})
    return {
        "pre_tokenizer": sequence("pretokenizers", cuts),
        "decoder": {"type": "BPEDecoder", "suffix": END_OF_WORD} if listing.suffix else {"type": "Fuse"},
    }
