"""BERT's `vocab.txt`: a token on each line. The rest is in its config, or assumed."""

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.formats.bare_vocabulary import added_tokens, around
from bpe_explorer.formats.hugging_face import components
from bpe_explorer.formats.hugging_face.assembly import assemble
from bpe_explorer.formats.hugging_face.models import Listing
from bpe_explorer.formats.long_json import Json, field
from bpe_explorer.formats.settings_files import content_of
from bpe_explorer.formats.source import (
    MAIN,
    TokenizerSource,
    lines_of,
)
from bpe_explorer.formats.token_names import checked_ids, in_id_order

_BERT_SPECIALS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")


def read_vocab_lines(source: TokenizerSource) -> Job[Tokenizer]:
    names = Packed.of([line.decode().rstrip().encode() for line in lines_of(source.parts[MAIN])])
    checked_ids([len(names)])
    config = source.config
    if field(config, "word_tokenizer_type", str, "basic") != "basic":
        raise components.not_implemented(f"the word tokenizer {config['word_tokenizer_type'][:40]}")
    options = {"type": "WordPiece", "unk_token": content_of(config.get("unk_token")) or "[UNK]"}
    listing = Listing(options, *in_id_order(names, np.arange(len(names))))
    has_capitals = listing.by_name.id_of(b"A") is not None
    lowers = field(config, "do_lower_case", bool, not has_capitals)
    sections = bert_sections(
        lowers, config.get("strip_accents"), field(config, "tokenize_chinese_chars", bool, True)
    )
    sections["post_processor"] = around(
        listing, *(content_of(config.get(f"{role}_token")) or f"[{role.upper()}]" for role in ("cls", "sep"))
    )
    rule = "has capitals, so case is kept" if has_capitals else "has no capitals, so text is lower-cased"
    notes = (f"No config gives the case rule. The vocabulary {rule}.",) * ("do_lower_case" not in config)
    return (yield from assemble(listing, sections, added_tokens(source, listing, _BERT_SPECIALS), notes))


def bert_sections(lowers: bool, strips_accents: bool | None = None, spaces_chinese: bool = True) -> Json:
    options = {"handle_chinese_chars": spaces_chinese, "strip_accents": strips_accents, "lowercase": lowers}
    return {
        "normalizer": {"type": "BertNormalizer", "clean_text": True, **options},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
    }
