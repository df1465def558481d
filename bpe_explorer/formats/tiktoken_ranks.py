"""Reads and writes tiktoken's ranks. Each line has a token in base64, and its rank, which is also its id:

    IQ== 0
    Ig== 1

The file holds no pattern and no special tokens. `rank_settings.py` finds those.
"""

from base64 import b64encode
from dataclasses import replace

import numpy as np
import regex
from numpy.typing import NDArray

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import STRIDE, Job, Progress
from bpe_explorer.core.base.packed import Ints, Packed, concatenated
from bpe_explorer.core.kernels.rank_lines import read_ranks
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.core.pipeline.patterns import source_of
from bpe_explorer.core.tokenizer import Details, Tokenizer
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.formats.byte_tokenizers import ranked_tokenizer
from bpe_explorer.formats.companion import with_companion
from bpe_explorer.formats.export_request import ExportRequest
from bpe_explorer.formats.file_head import FileHead
from bpe_explorer.formats.hugging_face.templates import check_template
from bpe_explorer.formats.own_pattern import pattern_for_tiktoken
from bpe_explorer.formats.published_ranks import RankSettings
from bpe_explorer.formats.rank_settings import FINGERPRINT_KEY, settings_for, template_by_config
from bpe_explorer.formats.settings_files import listed_tokens
from bpe_explorer.formats.source import MAIN, Parts, TokenizerSource
from bpe_explorer.formats.token_ids import checked_ids, in_id_order, quoted
from bpe_explorer.formats.token_names import mark_added

# A file starts with tokens of one byte, which in base64 are two characters and ==.
_FIRST_TWO_LINES = regex.compile(rb"\s*(?:[\w+/]{2}== +\d+\s+){2}")
_VALID_OR_BLANK_LINE = regex.compile(
    rb"\s*(?:(?=\S+\s+\S)(?:[\w+/]{4})*+(?:[\w+/]{2}[\w+/=]=)?\s+\d{1,18}\s*)?"
)
_EMPTY_TOKEN_LINE = regex.compile(rb"^=++[ \t]++(\d{1,18})[ \t\r]*+$", regex.MULTILINE)
_SHORTEST_LINE = 4  # in bytes
_TOKENS_BETWEEN_PAUSES = 5000


# Reading.


def is_tiktoken(head: FileHead) -> bool:
    return _FIRST_TWO_LINES.match(head.text) is not None


def read_tiktoken(source: TokenizerSource) -> Job[Tokenizer]:
    tokens, ranks = yield from _tokens_and_ranks(source.parts[MAIN])
    tokens, kinds = in_id_order(tokens, ranks)
    settings = settings_for(source)
    listed, notes = _listed_in_config(source, kinds)
    added = _added_tokens(settings, listed)
    id_of = {token.content: token.id for token in added}
    tokenizer = yield from ranked_tokenizer(tokens, kinds, settings.pattern, id_of)

    mark_added(tokenizer.vocabulary.kinds, [token for token in added if not token.special])
    template = template_by_config(settings.template, source.config, id_of)
    check_template(template, tokenizer.vocabulary)
    pipeline = replace(tokenizer.pipeline, added=tuple(token for token in added if token.content))
    supplied = _supplied_specials(settings, listed)
    details = Details(settings.name, notes=(*settings.notes, *notes), supplied_specials=supplied)
    return replace(tokenizer, pipeline=pipeline, template=template, details=details)


def _listed_in_config(
    source: TokenizerSource, kinds: NDArray[np.uint8]
) -> tuple[list[AddedToken], list[str]]:
    """Return the added tokens of the config beside the ranks, and a note on those whose ids are taken."""
    free = []
    taken = []
    for token in listed_tokens(source):
        if token.id < len(kinds) and kinds[token.id] != TokenKind.GAP:
            taken.append(token)
        else:
            free.append(replace(token, normalized=False))
    if not taken:
        return free, []
    return free, [
        f"The config beside it gives the ids of ordinary tokens to {counted(len(taken), 'added token')}, "
        f"such as {taken[0].content[:40]!r}. Such added tokens are not used."
    ]


def _added_tokens(settings: RankSettings, listed: list[AddedToken]) -> list[AddedToken]:
    """Return the encoding's own special tokens, and those that a config lists, which replace any of them."""
    checked_ids(list(settings.specials.values()))
    listed_ids = {token.id for token in listed}
    by_content = {}
    for content, token_id in settings.specials.items():
        if token_id not in listed_ids:
            by_content[content] = AddedToken(token_id, content, special=content not in settings.not_special)
    return list((by_content | {token.content: token for token in listed}).values())


def _supplied_specials(settings: RankSettings, listed: list[AddedToken]) -> frozenset[str]:
    """Return the special tokens that come from our table of published encodings, and from no file."""
    if not settings.name:
        return frozenset()
    return frozenset(settings.specials) - {token.content for token in listed}


def _tokens_and_ranks(data: bytes) -> Job[tuple[Packed, Ints]]:
    """Parse all the lines, a block at a time."""
    token_blocks = []
    rank_blocks = []
    start = 0
    while start < len(data):
        line_end = data.find(b"\n", start + STRIDE)
        end = len(data) if line_end == -1 else line_end + 1
        block = data[start:end] + b"\n"
        if b"\n=" in block or block.startswith(b"="):
            block, empty_ranks = _without_empty_tokens(block)
            token_blocks.append(Packed.of([b""] * len(empty_ranks)))
            rank_blocks.append(empty_ranks)

        # The kernel fills these three arrays, and returns the number of tokens, or -1 for a bad line.
        most_lines = len(block) // _SHORTEST_LINE + 1
        token_bytes = np.empty(len(block), np.uint8)
        bounds = np.zeros(most_lines + 1, np.int64)
        ranks = np.zeros(most_lines + 1, np.int64)
        count = read_ranks(block, token_bytes.data, bounds.data, ranks.data)
        if count < 0:
            raise _bad_line_error(data)
        checked_ids([int(ranks[:count].max(initial=0))])

        token_blocks.append(Packed(token_bytes[: bounds[count]], bounds[: count + 1].copy()))
        rank_blocks.append(ranks[:count].astype(np.int32))
        start = end
        yield Progress("Opening", end / len(data) / 2)  # finding the merges is the other half
    return Packed.joined(token_blocks), concatenated(rank_blocks)


def _without_empty_tokens(block: bytes) -> tuple[bytes, Ints]:
    """Take out the lines whose token has no bytes, and return their ranks too. Whisper's file has one."""
    ranks = checked_ids([int(rank) for rank in _EMPTY_TOKEN_LINE.findall(block)])
    return _EMPTY_TOKEN_LINE.sub(b"", block), ranks


def _bad_line_error(data: bytes) -> UserError:
    problem = "is not a token in base64 and its rank"
    lines = data.splitlines()
    for number, line in enumerate(lines, 1):
        if _EMPTY_TOKEN_LINE.fullmatch(line):
            continue
        # The \w of the regular expression allows an underscore, and base64 does not.
        if not _VALID_OR_BLANK_LINE.fullmatch(line) or b"_" in line:
            hint = ", so it may be cut short" if number == len(lines) else ""
            return UserError(f"line {number:,}, {quoted(line)}, {problem}{hint}")
    return UserError(f"a line {problem}")


# Writing.


def check_fits(request: ExportRequest) -> None:
    model = request.tokenizer.model
    pipeline = request.tokenizer.pipeline
    if not isinstance(model, Bpe):
        raise UserError(f"it holds only BPE, and this is a {model.name} tokenizer")
    if not model.by_bytes or model.speller.depends_on_place:
        raise UserError("it holds only byte-level tokenizers without word markers, and this is not one")
    if pipeline.only_pattern is None:
        raise UserError(f"tiktoken only cuts by one pattern, and this tokenizer does more: {pipeline.rules}")
    if (np.diff(model.merges.results) < 0).any():
        raise UserError(
            "tiktoken merges in the order of the ids, and this tokenizer's merges have another order"
        )
    for token in pipeline.added:
        if token.lstrip or token.rstrip or token.single_word:
            raise UserError(
                f"tiktoken's special tokens have no options such as lstrip, and {token.content} has one"
            )


def write_tiktoken(request: ExportRequest) -> Job[Parts]:
    tokenizer = request.tokenizer
    ids = _ordinary_ids(tokenizer)
    lines = []
    for token_id, data in zip(ids.tolist(), tokenizer.model.lexicon.keys.take(ids), strict=True):
        lines.append(b"%s %d\n" % (b64encode(data), token_id))
        if token_id % _TOKENS_BETWEEN_PAUSES == 0:
            yield None

    pattern = tokenizer.pipeline.only_pattern
    assert pattern is not None
    pattern = yield from pattern_for_tiktoken(pattern)
    added = tokenizer.pipeline.added
    settings = {
        "pat_str": source_of(pattern),
        "special_tokens": {token.content: token.id for token in added},
        "not_special": [token.content for token in added if not token.special],
        "before_text": tokenizer.template.before,
        "after_text": tokenizer.template.after,
    }
    return with_companion(b"".join(lines), FINGERPRINT_KEY, settings)


def _ordinary_ids(tokenizer: Tokenizer) -> Ints:
    """Return the ids that belong in the ranks: all but gaps and added tokens."""
    keys = tokenizer.model.lexicon.keys
    is_ordinary = (keys.lengths > 0) & (tokenizer.vocabulary.kinds[: len(keys)] != TokenKind.GAP)
    for token in tokenizer.pipeline.added:
        if token.id < len(keys):
            is_ordinary[token.id] = False
    return np.flatnonzero(is_ordinary)


def export_remarks(tokenizer: Tokenizer) -> list[str]:
    remarks = [
        "Ranks hold no pattern and no special tokens: give tiktoken those in the .json file beside them."
    ]
    if tokenizer.template:
        remarks.append("tiktoken puts no tokens around a text: add those of the template yourself.")
    return remarks
