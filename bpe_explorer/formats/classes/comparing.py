"""Tells whether a class changes what a tokenizer's own file would give, so that the user can be told."""

from dataclasses import replace

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.formats.hugging_face.assembly import Contents, pipeline_of
from bpe_explorer.formats.hugging_face.templates import template_of

# Wherever the pipelines of two classes differ, some part of this text shows it.
_AWKWARD_TEXT = (
    "The  ``Café''   cafe\u0301's ﬁ½ 12345  6 東京 विद्या!?\tI'LL\n\n  x\r\n\u200b\xa0a.b/c\n camelCase (y)  "
)
_STAGE_SECTIONS = ("normalizer", "pre_tokenizer")
_TOKENS_TRIED = 10  # from each end of the list of added tokens


def gives_same_ids(tokenizer: Tokenizer, other: Contents) -> Job[bool]:
    """Return whether the other's added tokens, pipeline and template would give this tokenizer's ids.

    The pipelines are only tried on awkward text, as the same one can be written in many ways.
    """
    ours = {(token.id, token.content, token.lstrip, token.rstrip) for token in tokenizer.pipeline.added}
    if ours != {(token.id, token.content, token.lstrip, token.rstrip) for token in other.added}:
        return False
    if tokenizer.template != template_of(other.sections.get("post_processor")):
        return False
    takes_pieces_whole = isinstance(tokenizer.model, Bpe) and tokenizer.model.looks_up
    if takes_pieces_whole != bool(other.listing.options.get("ignore_merges")):
        return False
    sections = tokenizer.details.sections or {}
    has_same_stages = all(sections.get(name) == other.sections.get(name) for name in _STAGE_SECTIONS)
    if has_same_stages and set(tokenizer.pipeline.added) == set(other.added):
        return True

    other_pipeline, _by_bytes = pipeline_of(other.sections, other.added)
    twin = replace(tokenizer, pipeline=other_pipeline)
    tried = [token.content for token in other.added[:_TOKENS_TRIED] + other.added[-_TOKENS_TRIED:]]
    among_tokens = " a" + "".join(f"{content}a {content} a" for content in tried)
    for text in (_AWKWARD_TEXT, among_tokens):
        try:
            ids = yield from tokenizer.encoding(text.encode(), tokenizer.last_step, specials=True)
            twin_ids = yield from twin.encoding(text.encode(), twin.last_step, specials=True)
        except UserError:  # It has no unknown token for some of the text, so there is no telling.
            return False
        if ids.tolist() != twin_ids.tolist():
            return False
    return True
