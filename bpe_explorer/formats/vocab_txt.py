"""Reads BERT's `vocab.txt`, a WordPiece vocabulary. Each line is a token, and the first has the id 0."""

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.vocabulary import INSIDE_WORD
from bpe_explorer.formats.bare_vocabulary import added_tokens, post_processor_around
from bpe_explorer.formats.file_head import FileHead
from bpe_explorer.formats.hugging_face.assembly import assemble
from bpe_explorer.formats.hugging_face.components import not_implemented
from bpe_explorer.formats.hugging_face.listing import ModelListing
from bpe_explorer.formats.json_fields import Json, field
from bpe_explorer.formats.settings_files import content_of
from bpe_explorer.formats.source import MAIN, TokenizerSource
from bpe_explorer.formats.token_ids import check_token_count, in_id_order

_BERT_SPECIALS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")


def is_vocab_txt(head: FileHead) -> bool:
    if head.starts_like_json:
        return False
    return b"[UNK]" in head.lines and not any(b" " in line.strip() for line in head.lines)


def read_listing(source: TokenizerSource) -> ModelListing:
    # Each line is decoded so that any of Unicode's whitespace is stripped, and not only ASCII's.
    names = Packed.of([line.decode().rstrip().encode() for line in source.lines(MAIN)])
    check_token_count(len(names))
    names, kinds = in_id_order(names, np.arange(len(names)))
    unknown = content_of(source.config.get("unk_token")) or "[UNK]"
    return ModelListing({"type": "WordPiece", "unk_token": unknown}, names, kinds)


def read_vocab_txt(source: TokenizerSource) -> Job[Tokenizer]:
    """Read it as BERT's class does, and guess from the tokens what no config says."""
    config = source.config
    word_tokenizer = field(config, "word_tokenizer_type", str, "basic")
    if word_tokenizer != "basic":
        raise not_implemented(f"the word tokenizer {word_tokenizer[:40]!r}")
    listing = read_listing(source)

    has_capitals = listing.id_of("A") is not None
    sections = bert_sections(
        lowercases=field(config, "do_lower_case", bool, not has_capitals),
        strips_accents=config.get("strip_accents"),
        spaces_chinese=field(config, "tokenize_chinese_chars", bool, True),
    )
    first = content_of(config.get("cls_token")) or "[CLS]"
    last = content_of(config.get("sep_token")) or "[SEP]"
    sections["post_processor"] = post_processor_around(listing, first, last)

    notes = []
    if "do_lower_case" not in config:
        rule = "has capitals, so case is kept" if has_capitals else "has no capitals, so text is lower-cased"
        notes.append(f"No config gives the case rule. The vocabulary {rule}.")
    return (yield from assemble(listing, sections, added_tokens(source, listing, _BERT_SPECIALS), notes))


def bert_sections(lowercases: bool, strips_accents: bool | None = None, spaces_chinese: bool = True) -> Json:
    """Return BERT's pipeline as the sections of a tokenizer.json. By default, accents go if case does."""
    return {
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": spaces_chinese,
            "strip_accents": strips_accents,
            "lowercase": lowercases,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "decoder": {"type": "WordPiece", "prefix": INSIDE_WORD, "cleanup": True},
    }
