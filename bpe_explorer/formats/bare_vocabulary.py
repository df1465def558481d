"""What the readers of vocab.json and vocab.txt share.

These files are *bare*: they only list tokens. All else comes from the settings beside them, or is assumed.
"""

from pathlib import Path

from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.formats.hugging_face.listing import ModelListing
from bpe_explorer.formats.json_fields import Json
from bpe_explorer.formats.settings_files import ROLES, listed_tokens, named_specials
from bpe_explorer.formats.source import SETTINGS_FILES, TokenizerSource


def files_beside(main: Path) -> dict[str, Path]:
    return {name: main.with_name(name) for name in SETTINGS_FILES}


def added_tokens(source: TokenizerSource, listing: ModelListing, usual: tuple[str, ...]) -> list[AddedToken]:
    """Return the tokens that the settings list, and any named or `usual` special in the vocabulary."""
    config = source.config
    added = listed_tokens(source)
    specials = set(usual)
    for role, usual_for_role in ROLES.items():
        # A null says that no token has this role, whatever the vocabulary has.
        if role in config and config[role] is None:
            specials -= set(usual_for_role)
    specials |= named_specials(config)
    specials -= {token.content for token in added}
    for content in sorted(specials):
        token_id = listing.id_of(content)
        if token_id is not None:
            added.append(AddedToken(token_id, content))
    return added


def post_processor_around(listing: ModelListing, first: str, last: str) -> Json | None:
    """Return a post-processor that puts these two tokens around a text, or None if either is missing."""
    first_id = listing.id_of(first)
    last_id = listing.id_of(last)
    if first_id is None or last_id is None:
        return None
    return {"type": "BertProcessing", "cls": [first, first_id], "sep": [last, last_id]}
