"""The special tokens of a file that only lists tokens: those that its settings name, and the usual ones."""

from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.formats.hugging_face.models import Listing
from bpe_explorer.formats.long_json import Json
from bpe_explorer.formats.settings_files import ROLES, listed_tokens, named_specials
from bpe_explorer.formats.source import (
    TokenizerSource,
)


def added_tokens(source: TokenizerSource, listing: Listing, usual: tuple[str, ...]) -> list[AddedToken]:
    config, added = source.config, listed_tokens(source)
    # A null says that there is no such token, whatever the vocabulary has.
    denied = {
        content for role, contents in ROLES.items() if config.get(role, "") is None for content in contents
    }
    for content in sorted(({*usual} - denied | named_specials(config)) - {token.content for token in added}):
        if (token := listing.by_name.id_of(content.encode())) is not None:
            added.append(AddedToken(token, content))
    return added


def around(listing: Listing, first: str, last: str) -> Json | None:
    cls, sep = ([name, listing.by_name.id_of(name.encode())] for name in (first, last))
    return None if None in cls + sep else {"type": "BertProcessing", "cls": cls, "sep": sep}
