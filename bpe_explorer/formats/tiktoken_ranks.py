"""tiktoken's ranks: on each line a token in base64, and its id. No pattern, no special tokens."""

import json
from base64 import b64encode
from dataclasses import dataclass, replace

import numpy as np
import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import STRIDE, Job, Progress
from bpe_explorer.core.base.packed import Ints, Packed, concatenated
from bpe_explorer.core.kernels.rank_lines import read_ranks
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.pipeline.patterns import source_of
from bpe_explorer.core.tokenizer import NO_TEMPLATE, Details, Template, Tokenizer
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.formats.byte_tokenizers import ranked_tokenizer
from bpe_explorer.formats.hugging_face.templates import check_template
from bpe_explorer.formats.long_json import field
from bpe_explorer.formats.source import COMPANION, MAIN, PatternNeeded, TokenizerSource
from bpe_explorer.formats.token_names import checked_ids, in_id_order, quoted

_LINE = regex.compile(rb"\s*(?:(?=\S+\s+\S)(?:[\w+/]{4})*+(?:[\w+/]{2}[\w+/=]=)?\s+\d{1,18}\s*)?")
_END = "<|endoftext|>"


@dataclass(frozen=True)
class Published:
    name: str
    pattern: str
    specials: dict[str, int]
    not_special: tuple[str, ...] = ()  # those of them that always match, which tiktoken cannot know
    template: Template = NO_TEMPLATE


_CL100K_SPECIALS = {"<|fim_prefix|>": 100258, "<|fim_middle|>": 100259, "<|fim_suffix|>": 100260}
# By the SHA-256 that tiktoken expects of each file.
PUBLISHED = {
    "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930": Published(
        "r50k_base", "gpt2", {_END: 50256}
    ),
    "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069": Published(
        "p50k_base", "gpt2", {_END: 50256}
    ),
    "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7": Published(
        "cl100k_base", "gpt4", {_END: 100257, **_CL100K_SPECIALS, "<|endofprompt|>": 100276}
    ),
    "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d": Published(
        "o200k_base", "gpt4o", {_END: 199999, "<|endofprompt|>": 200018}
    ),
}


def fingerprint(ranks: bytes) -> str:
    """The same whatever the line ends."""
    import hashlib  # it loads OpenSSL, which training need not wait for

    lines = (ranks.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in ranks else ranks).rstrip()
    return hashlib.sha256(lines + b"\n").hexdigest()


def read_tiktoken(source: TokenizerSource) -> Job[Tokenizer]:
    ordered = in_id_order(*(yield from _tokens_and_ranks(source.parts[MAIN])))
    known = _known(source)
    if not known and not source.pattern:
        raise PatternNeeded("it is not one of OpenAI's published encodings, and its format holds no pattern")
    known = known or Published("", "", {})
    tokenizer = yield from ranked_tokenizer(*ordered, source.pattern or known.pattern, known.specials)
    added = tuple(
        replace(each, special=each.content not in known.not_special) for each in tokenizer.pipeline.added
    )
    tokenizer.vocabulary.kinds[[each.id for each in added if not each.special]] = TokenKind.ADDED
    check_template(known.template, tokenizer.vocabulary)
    pipeline = replace(tokenizer.pipeline, added=added)
    return replace(tokenizer, pipeline=pipeline, template=known.template, details=Details(known.name))


def _tokens_and_ranks(data: bytes) -> Job[tuple[Packed, Ints]]:
    parts, all_ranks, start = [], [], 0
    while start < len(data):
        end = data.find(b"\n", start + STRIDE) + 1 or len(data)
        text, start = data[start:end] + b"\n", end
        tokens = np.empty(len(text), np.uint8)
        bounds, ranks = np.zeros((2, len(text) // 4 + 2), np.int64)
        if (count := read_ranks(text, tokens.data, bounds.data, ranks.data)) < 0:
            raise _bad_line(data)
        checked_ids([int(ranks[:count].max(initial=0))])
        parts.append(Packed(tokens[: bounds[count]], bounds[: count + 1].copy()))
        all_ranks.append(ranks[:count].astype(np.int32))
        yield Progress("Opening", end / len(data) / 2)
    return Packed.joined(parts), concatenated(all_ranks)


def write_tiktoken(tokenizer: Tokenizer) -> Job[dict[str, bytes]]:
    model, pattern, added = tokenizer.model, tokenizer.pipeline.only_pattern, tokenizer.pipeline.added
    if not isinstance(model, Bpe):
        raise UserError(f"it holds only BPE, and this is a {model.name} tokenizer")
    if not model.by_bytes or model.speller.depends_on_place:
        raise UserError("it holds only byte-level tokenizers without word markers, and this is not one")
    if pattern is None:
        raise UserError(
            f"tiktoken only cuts by one pattern, and this tokenizer does more: {tokenizer.pipeline.rules}"
        )
    if (np.diff(model.merges.results) < 0).any():
        raise UserError(
            "tiktoken merges in the order of the ids, and this tokenizer's merges have another order"
        )
    if odd := next((each for each in added if each.lstrip or each.rstrip or each.single_word), None):
        raise UserError(f"tiktoken's special tokens have no options, and {odd.content} has")
    kept = (model.lexicon.keys.lengths > 0) & (tokenizer.vocabulary.kinds[: len(model.lexicon.keys)] > 0)
    kept[[token.id for token in added if token.id < len(kept)]] = False
    ids, lines = np.flatnonzero(kept), []
    for token, data in zip(ids.tolist(), model.lexicon.keys.take(ids), strict=True):
        lines.append(b"%s %d\n" % (b64encode(data), token))
        if token % 5000 == 0:
            yield None
    ranks = b"".join(lines)
    companion = {
        "ranks_sha256": fingerprint(ranks),
        "pat_str": source_of(pattern),
        "special_tokens": {token.content: token.id for token in added},
        "not_special": [token.content for token in added if not token.special],
        "before_text": tokenizer.template.before,
        "after_text": tokenizer.template.after,
    }
    return {MAIN: ranks, COMPANION: json.dumps(companion, ensure_ascii=False, indent=2).encode()}


def _known(source: TokenizerSource) -> Published | None:
    companion, digest = source.json(COMPANION, "the .json file"), fingerprint(source.parts[MAIN])
    if companion.get("ranks_sha256") != digest:  # it was written for other ranks
        return PUBLISHED.get(digest) or PUBLISHED.get(fingerprint(_tidied(source.parts[MAIN])))
    always, *sides = (
        tuple(field(companion, key, list, [])) for key in ("not_special", "before_text", "after_text")
    )
    specials = field(companion, "special_tokens", dict, {})
    return Published("", field(companion, "pat_str", str), specials, always, Template(*sides))


def _tidied(ranks: bytes) -> bytes:
    """Without the blank lines, tabs and extra spaces that an editor may leave."""
    fields = ranks.split()
    return b"\n".join(map(b" ".join, zip(fields[::2], fields[1::2], strict=True)))


def _bad_line(data: bytes) -> UserError:
    lines = data.splitlines()
    number = next((at for at, line in enumerate(lines) if not _LINE.fullmatch(line) or b"_" in line), None)
    which = "a line" if number is None else f"line {number + 1:,}, {quoted(lines[number])},"
    is_last = number == len(lines) - 1
    return UserError(f"{which} is not a token in base64 and its rank" + ", so it may be cut short" * is_last)
