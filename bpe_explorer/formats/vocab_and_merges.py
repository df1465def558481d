"""`vocab.json` with `merges.txt`. The rest is in their config, or assumed."""

import io
import json
from dataclasses import asdict, replace
from json.encoder import encode_basestring

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.tokenizer import Template, Tokenizer
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.formats.bare_vocabulary import added_tokens, around
from bpe_explorer.formats.hugging_face import components
from bpe_explorer.formats.hugging_face.assembly import assemble
from bpe_explorer.formats.hugging_face.components import byte_level, sequence, split
from bpe_explorer.formats.hugging_face.models import Listing, pairs_in_batches
from bpe_explorer.formats.hugging_face.reading import read_vocab
from bpe_explorer.formats.hugging_face.templates import post_processor_for
from bpe_explorer.formats.hugging_face.to_oniguruma import for_oniguruma
from bpe_explorer.formats.hugging_face.writing import config_for, names_of, write_items
from bpe_explorer.formats.long_json import Json, Unread, field
from bpe_explorer.formats.settings_files import ROLES, content_of
from bpe_explorer.formats.source import (
    CONFIG,
    MAIN,
    MERGES,
    MODEL_CONFIG,
    PatternNeeded,
    TokenizerSource,
    lines_of,
)

_USUAL_SPECIALS = ("<|endoftext|>", "<|startoftext|>", "<s>", "</s>", "<pad>", "<unk>", "<mask>")
_LIKE_ROBERTA = ("roberta", "bart", "longformer", "led", "mvp")
_LIKE_GPT2 = ("", "gpt2", "gptneo", "gptj", "opt", "codegen", "whisper", "pretrained", "gptbigcode", "phi")
_CLIP_PATTERN = r"<\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+"


def read_vocab_and_merges(source: TokenizerSource) -> Job[Tokenizer]:
    names, kinds = yield from read_vocab(Unread.of_file(source.parts[MAIN]))
    lines = lines_of(source.parts[MERGES])
    merges = pairs_in_batches(lines[bool(lines) and lines[0].startswith(b"#version") :])
    listing = Listing({"type": "BPE"}, names, kinds, merges)
    marks_ends = bool(names.containing(b"</w>").sum() > len(names) // 20)
    listing.options["end_of_word_suffix"] = "</w>" * marks_ends
    added = added_tokens(source, listing, _USUAL_SPECIALS)
    if listing.by_name.id_of("Ġ".encode()) is None:
        return (yield from assemble(listing, _character_sections(source, listing), added))
    family = "clip" if marks_ends else _family(source)
    if family == "clip":
        listing.options["unk_token"] = "<|endoftext|>"
    if family in _LIKE_ROBERTA and not source.config.get("added_tokens_decoder"):
        added = [replace(token, lstrip=token.content == "<mask>") for token in added]
    sections = _byte_sections(source, listing, family)
    assumed = not family and not source.pattern
    notes = ("These files hold no pattern, and no config names one, so GPT-2's is assumed.",) * assumed
    tokenizer = yield from assemble(listing, sections, added)
    return replace(tokenizer, details=replace(tokenizer.details, notes=notes + _unmade(tokenizer)))


def write_vocab_and_merges(tokenizer: Tokenizer) -> Job[dict[str, bytes]]:
    model = tokenizer.model
    if not isinstance(model, Bpe) or not model.by_bytes:
        raise UserError("they hold only byte-level BPE, and this tokenizer is made of characters")
    if not tokenizer.pipeline.only_pattern:
        raise UserError(f"they hold no pipeline, and this tokenizer's is: {tokenizer.pipeline.rules}")
    if tokenizer.pipeline.only_pattern != "gpt2":
        raise UserError(
            "they hold no pattern, and are read with GPT-2's, which is not how this tokenizer cuts text"
        )
    names = yield from names_of(tokenizer)
    vocab, used = io.BytesIO(), tokenizer.vocabulary.kinds.nonzero()[0].tolist()
    yield from write_items(vocab, (f"{encode_basestring(names[token])}: {token}" for token in used), b"{}")
    lines = [
        f"{names[left]} {names[right]}\n" for left, right in zip(*tokenizer.merges.T.tolist(), strict=True)
    ]
    added = {str(token.id): asdict(token) for token in tokenizer.pipeline.added}
    for entry in added.values():
        del entry["id"]
    # Without the nulls, transformers would add an <|endoftext|> of its own.
    config = dict.fromkeys(ROLES) | config_for(tokenizer)
    wraps = bool(tokenizer.template)
    config |= {
        "tokenizer_class": "RobertaTokenizer" if wraps else "GPT2Tokenizer",
        "added_tokens_decoder": added,
    }
    if wraps:
        config = {key: value for key, value in config.items() if value is not None}
    return {
        MAIN: vocab.getvalue(),
        MERGES: "".join(["#version: 0.2\n", *lines]).encode(),
        CONFIG: json.dumps(config, ensure_ascii=False, indent=2).encode(),
    }


def _family(source: TokenizerSource) -> str:
    named = field(source.config, "tokenizer_class", str, "") or field(
        source.json(MODEL_CONFIG), "model_type", str, ""
    )
    return regex.sub(r"tokenizer(fast)?|[-_]", "", named.lower())


def _byte_sections(source: TokenizerSource, listing: Listing, family: str) -> Json:
    normalizer, post_processor = None, _as_configured(listing, source.config)
    prefix_space = field(source.config, "add_prefix_space", bool, False)
    cuts = [byte_level(True, prefix_space)]
    if family == "clip":
        steps = [{"type": "NFC"}, components.replace(" ", Regex=r"\s+"), {"type": "Lowercase"}]
        normalizer = sequence("normalizers", steps)
        cuts = [split(_CLIP_PATTERN, "Removed") | {"invert": True}, byte_level(True)]
        post_processor = around(listing, "<|startoftext|>", "<|endoftext|>")
    elif family.startswith("qwen"):
        normalizer, cuts = {"type": "NFC"}, [split(for_oniguruma("qwen2")), byte_level(False)]
    elif family in _LIKE_ROBERTA:
        post_processor = around(listing, "<s>", "</s>")
    elif family not in _LIKE_GPT2 and not source.pattern:
        raise PatternNeeded(
            f"its config names the tokenizer {family[:40]!r}, whose pattern is not in the files"
        )
    if source.pattern:
        cuts = [split(for_oniguruma(source.pattern)), byte_level(False)]
    decoders = [byte_level(True)]
    if listing.suffix:
        decoders += [
            components.replace(" ", String="</w>"),
            {"type": "Strip", "content": " ", "start": 0, "stop": 1},
        ]
    return {
        "normalizer": normalizer,
        "pre_tokenizer": sequence("pretokenizers", cuts),
        "post_processor": post_processor,
        "decoder": sequence("decoders", decoders),
    }


def _character_sections(source: TokenizerSource, listing: Listing) -> Json:
    if not source.pattern:
        raise PatternNeeded(
            "its tokens are characters, not GPT-2's bytes, and the files do not say how text is cut"
        )
    listing.options["unk_token"] = "[UNK]" if listing.by_name.id_of(b"<unk>") is None else "<unk>"
    drops = [{"type": "WhitespaceSplit"}] * (listing.by_name.id_of(b" ") is None)
    return {
        "pre_tokenizer": sequence("pretokenizers", [split(for_oniguruma(source.pattern)), *drops]),
        "decoder": {"type": "BPEDecoder", "suffix": "</w>"} if listing.suffix else {"type": "Fuse"},
    }


def _as_configured(listing: Listing, config: Json) -> Json | None:
    """GPT-2's class puts nothing around a text unless it is asked to."""
    sides = []
    for role in ("bos_token", "eos_token"):
        token = listing.by_name.id_of((content_of(config.get(role)) or "<|endoftext|>").encode())
        sides.append((token,) if token is not None and field(config, f"add_{role}", bool, False) else ())
    return post_processor_for(Template(*sides), lambda token: listing.names[token].decode())


def _unmade(tokenizer: Tokenizer) -> tuple[str, ...]:
    model = tokenizer.model
    assert isinstance(model, Bpe)
    unmade = (tokenizer.vocabulary.kinds == TokenKind.ORDINARY) & (tokenizer.first_steps == 0)
    count = int(unmade.sum()) - len(model.speller.ids[model.speller.ids >= 0])
    return (f"No merge makes {count:,} of its tokens. Is merges.txt cut short?",) * (
        count > tokenizer.size // 100
    )
