"""The reader of each format."""

from dataclasses import replace
from pkgutil import resolve_name

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.formats.settings_files import with_settings
from bpe_explorer.formats.source import TokenizerFormat, TokenizerSource

# By name, so that only the one that is needed is loaded.
_READERS = {
    TokenizerFormat.HUGGING_FACE: "hugging_face.reading:read_tokenizer_json",
    TokenizerFormat.VOCAB_AND_MERGES: "vocab_and_merges:read_vocab_and_merges",
    TokenizerFormat.VOCAB_LINES: "vocab_txt:read_vocab_lines",
    TokenizerFormat.TIKTOKEN: "tiktoken_ranks:read_tiktoken",
    TokenizerFormat.TEKKEN: "tekken:read_tekken",
    TokenizerFormat.SENTENCEPIECE: "sentencepiece:read_sentencepiece",
    TokenizerFormat.GGUF: "gguf.reading:read_gguf",
    TokenizerFormat.SUBWORD_NMT: "subword_nmt:read_codes",
    TokenizerFormat.MINBPE: "minbpe:read_minbpe",
}
_SAY_HOW_TO_CUT = (
    TokenizerFormat.HUGGING_FACE,
    TokenizerFormat.VOCAB_LINES,
    TokenizerFormat.TEKKEN,
    TokenizerFormat.SENTENCEPIECE,
)
_LONGEST_SOUGHT = 10_000


def read_tokenizer(source: TokenizerSource) -> Job[Tokenizer]:
    """An error's message is a cause, to follow the file's name and a colon."""
    if source.pattern and source.format in _SAY_HOW_TO_CUT:
        raise UserError(f"a {source.format} says how its text is cut, so it takes no pattern")
    try:
        tokenizer: Tokenizer = yield from resolve_name(f"bpe_explorer.formats.{_READERS[source.format]}")(
            source
        )
        tokenizer = with_settings(tokenizer, source)
        _check_lengths(tokenizer)
        yield from tokenizer.warming_up()
    except UnicodeError:
        raise UserError("some of its text is not valid Unicode") from None
    except TimeoutError:
        raise UserError("one of its patterns is too tangled to read") from None
    details = tokenizer.details
    described = f"{source.format} ({details.format})" if details.format else str(source.format)
    details = replace(details, format=described, config=details.config or source.config)
    return replace(tokenizer, details=details)


def _check_lengths(tokenizer: Tokenizer) -> None:
    """A token that is sought at every place of a text costs its length at each."""
    lengths = [len(token.content.encode()) for token in tokenizer.pipeline.added]
    if not tokenizer.model.replays_merges:
        lengths.append(int(tokenizer.model.lexicon.keys.lengths.max()))
    if max(lengths, default=0) > _LONGEST_SOUGHT:
        raise UserError(f"one of its tokens is over {_LONGEST_SOUGHT:,} bytes long")
