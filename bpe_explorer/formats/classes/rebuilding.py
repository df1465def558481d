"""Rebuilds the contents of a tokenizer's files as a class does: all but the tokens and merges may change."""

from dataclasses import replace

import numpy as np

from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.core.tokenizer import Template
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.formats.classes.added import numbered
from bpe_explorer.formats.classes.settings import ClassSettings
from bpe_explorer.formats.classes.table import ClassRow
from bpe_explorer.formats.classes.templates import Around, TemplateRule, as_asked
from bpe_explorer.formats.hugging_face.assembly import Contents
from bpe_explorer.formats.hugging_face.components import flattened
from bpe_explorer.formats.hugging_face.listing import ModelListing
from bpe_explorer.formats.hugging_face.templates import post_processor_for
from bpe_explorer.formats.json_fields import Json
from bpe_explorer.formats.token_ids import quoted


def rebuilt(files: Contents, row: ClassRow, settings: ClassSettings, wanted: list[AddedToken]) -> Contents:
    """Return what the class makes of these contents. `wanted` has the added tokens, not yet numbered."""
    listing = files.listing
    sections = dict(files.sections)
    added, notes = numbered(wanted, listing.by_name, _first_free_id(listing), row)
    if row.sections:
        sections |= row.sections(settings, _character_map_in(files.sections))

    if rule := _template_rule(row, settings, file_has_one=bool(sections.get("post_processor"))):
        sections["post_processor"], template_notes = _post_processor(rule(settings), listing, added)
        notes += template_notes
    if row.model:
        listing = listing.with_options(_model_options(row, settings, listing))
    return replace(files, listing=listing, sections=sections, added=added, notes=[*notes, *files.notes])


def _template_rule(row: ClassRow, settings: ClassSettings, file_has_one: bool) -> TemplateRule | None:
    """Return how the template is made, or None if the file's own post-processor is kept."""
    if row.template and not row.template_gives_way:
        return row.template
    if file_has_one:
        return None
    if "add_bos_token" in settings.given or "add_eos_token" in settings.given:
        return as_asked
    return row.template or as_asked


def template_for(around: Around, id_by_name: dict[str, int | None]) -> tuple[Template, list[str]]:
    """Return the ids of a template, and a note on each of its names that is not a token."""
    notes = []
    sides = []
    for names in around:
        ids = []
        for name in filter(None, names):
            token_id = id_by_name.get(name)
            if token_id is None:
                notes.append(
                    f"Its template needs {quoted(name.encode())}, which is not one of its tokens. "
                    "It is left out, so the ids around a text are not the model's."
                )
            else:
                ids.append(token_id)
        sides.append(tuple(ids))
    return Template(*sides), notes


def _post_processor(
    around: Around, listing: ModelListing, added: list[AddedToken]
) -> tuple[Json | None, list[str]]:
    id_by_name = {name: listing.id_of(name) for name in around.before + around.after}
    id_by_name |= {token.content: token.id for token in added}
    template, notes = template_for(around, id_by_name)
    name_by_id = {token_id: name for name, token_id in id_by_name.items()}
    return post_processor_for(template, lambda token_id: name_by_id[token_id]), notes


def _first_free_id(listing: ModelListing) -> int:
    """Return the number of tokens, which Hugging Face takes for the next id even if the ids have gaps."""
    return int(np.count_nonzero(listing.kinds != TokenKind.GAP))


def _character_map_in(sections: Json) -> list[Json]:
    normalizers = flattened(sections.get("normalizer"), "normalizers")
    return [normalizer for normalizer in normalizers if normalizer["type"] == "Precompiled"][:1]


def _model_options(row: ClassRow, settings: ClassSettings, listing: ModelListing) -> Json:
    options = dict(row.model)
    if "unk_id" in row.defaults:
        options["unk_id"] = settings.values["unk_id"]
    if not options.pop("unk_token", False):
        return options
    unknown = settings.token("unk_token")
    if options["type"] != "Unigram":
        return options | {"unk_token": unknown}
    # A name may be listed twice, and here the first counts.
    unknown_name = unknown.encode()
    for token_id, name in enumerate(listing.names):
        if name == unknown_name:
            return options | {"unk_id": token_id}
    return options
