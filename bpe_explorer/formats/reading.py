"""Builds a tokenizer from the bytes of its files, whatever their format.

Opening a file, opening a project and checking an export all come through here.
"""

from dataclasses import replace

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.formats.source import TokenizerSource
from bpe_explorer.formats.table import format_named

_LONGEST_SOUGHT_TOKEN = 10_000  # in bytes


def read_tokenizer(source: TokenizerSource) -> Job[Tokenizer]:
    """Run the format's reader, and then do what is the same for every format."""
    row = format_named(source.format)
    if source.pattern and not row.takes_pattern:
        raise UserError(f"a {row.name} says how its text is cut, so it takes no pattern")
    try:
        if source.has_settings or source.follows_class:
            # It is imported here so that a launch need not load the table of classes.
            from bpe_explorer.formats.classes.reading import read_with_settings

            tokenizer = yield from read_with_settings(source)
        else:
            tokenizer = yield from row.read(source)
        _check_token_lengths(tokenizer)
        yield from tokenizer.warming_up()
    except UnicodeError:
        raise UserError("some of its text is not valid Unicode") from None
    except TimeoutError:
        raise UserError("one of its patterns is too tangled to read") from None

    details = tokenizer.details
    # A reader may have named the variety, as in "tiktoken ranks (cl100k_base)".
    format_in_words = f"{row.name} ({details.format})" if details.format else row.name
    details = replace(details, format=format_in_words, notes=(*source.notes, *details.notes))
    return replace(tokenizer, details=details)


def _check_token_lengths(tokenizer: Tokenizer) -> None:
    """Refuse a very long token that is sought at every place of a text, as each try costs its length."""
    lengths = [len(token.content.encode()) for token in tokenizer.pipeline.added]
    if not tokenizer.model.replays_merges:
        lengths.append(int(tokenizer.model.lexicon.keys.lengths.max()))
    if max(lengths, default=0) > _LONGEST_SOUGHT_TOKEN:
        raise UserError(f"one of its tokens is over {_LONGEST_SOUGHT_TOKEN:,} bytes long")
