"""Puts a tokenizer together from a model's listing and the sections of a tokenizer.json."""

from dataclasses import replace

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.core.pipeline.finders import Literal
from bpe_explorer.core.pipeline.pipeline import Pipeline
from bpe_explorer.core.pipeline.pre_tokenizer import PreTokenizer
from bpe_explorer.core.pipeline.rewriters import Replace
from bpe_explorer.core.tokenizer import Affixes, Details, Tokenizer
from bpe_explorer.core.tokens.units import Units
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.formats.hugging_face.components import flattened
from bpe_explorer.formats.hugging_face.decoders import decoders_of
from bpe_explorer.formats.hugging_face.models import Listing, model_of
from bpe_explorer.formats.hugging_face.normalisers import normalisers_of
from bpe_explorer.formats.hugging_face.plain_sections import plain_sections
from bpe_explorer.formats.hugging_face.pre_tokenizers import pre_tokenizers_of
from bpe_explorer.formats.hugging_face.templates import check_template, template_of
from bpe_explorer.formats.long_json import Json
from bpe_explorer.formats.token_names import Conventions, vocabulary_of

SECTIONS = ("normalizer", "pre_tokenizer", "post_processor", "decoder")


def assemble(
    listing: Listing, sections: Json, added: list[AddedToken], notes: tuple[str, ...] = ()
) -> Job[Tokenizer]:
    sections = {name: sections.get(name) for name in SECTIONS}
    cuts, by_bytes = pre_tokenizers_of(sections["pre_tokenizer"])
    pipeline = Pipeline(tuple(added), normalisers_of(sections["normalizer"]), cuts)
    decoders, template = decoders_of(sections["decoder"]), template_of(sections["post_processor"])
    model = yield from model_of(listing, by_bytes)
    spells_bytes = any(
        each["type"] == "ByteLevel" for each in flattened(sections["normalizer"], "normalizers")
    )
    conventions = Conventions(
        by_bytes or spells_bytes, listing.prefix, listing.suffix, space_marker(pipeline)
    )
    if isinstance(model, Bpe) and sections == plain_sections(Units.SEPARATE_MARKER, "whitespace", " "):
        # Our own way to write the classic preset, whose marker stands there as a space.
        model = replace(model, speller=replace(model.speller, marker=listing.by_name.id_of(b" ")))
        pipeline = replace(PreTokenizer("whitespace", drops_whitespace=True).pipeline, added=pipeline.added)
        conventions = Conventions(suffix=b" ")
    yield None
    kinds = listing.kinds.copy()
    kinds[listing.byte_ids[listing.byte_ids != MISSING]] = TokenKind.BYTE
    kinds[model.is_unknown(np.arange(len(kinds)))] = TokenKind.UNKNOWN
    vocabulary = vocabulary_of(listing.names, kinds, conventions, added)
    check_template(template, vocabulary)
    details = Details("", notes, sections, Affixes(listing.prefix.decode(), listing.suffix.decode()))
    return Tokenizer(pipeline, model, vocabulary, template, decoders, details=details)


def space_marker(pipeline: Pipeline) -> str:
    for stage in pipeline.normalisers + pipeline.pre_tokenizers:
        match stage:
            case Replace(Literal(" "), marker) if len(marker) == 1:
                return marker
    return ""
