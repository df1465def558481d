"""A tokenizer's files, as they were read. A project keeps them, and is opened by reading them again."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.formats.long_json import Json, small_json

# The parts of a source, each by its usual name.
MAIN, MERGES, COMPANION = "main", "merges.txt", "companion.json"
CONFIG, CHAT_TEMPLATE, MODEL_CONFIG = "tokenizer_config.json", "chat_template.jinja", "config.json"
SPECIALS_MAP, ADDED_TOKENS = "special_tokens_map.json", "added_tokens.json"


class TokenizerFormat(StrEnum):
    """Saved in projects, by these values."""

    HUGGING_FACE = "tokenizer.json"
    VOCAB_AND_MERGES = "vocab.json and merges.txt"
    VOCAB_LINES = "vocab.txt"
    TIKTOKEN = "tiktoken ranks"
    TEKKEN = "tekken.json"
    SENTENCEPIECE = "SentencePiece model"
    GGUF = "GGUF"
    SUBWORD_NMT = "subword-nmt codes"
    MINBPE = "minbpe model"


class PatternNeeded(UserError):
    """The files do not say how text is cut, so the user must."""


@dataclass(frozen=True, eq=False)
class TokenizerSource:
    format: TokenizerFormat
    parts: Mapping[str, bytes]
    pattern: str | None = None  # the user's

    def json(self, part: str, name: str = "") -> Json:
        return small_json(self.parts[part], name or part) if part in self.parts else {}

    @property
    def config(self) -> Json:
        """What transformers would read, from all the files that it is spread over."""
        config = self.json(SPECIALS_MAP) | self.json(CONFIG)
        if CHAT_TEMPLATE in self.parts:
            config["chat_template"] = self.parts[CHAT_TEMPLATE].decode(errors="replace")
        return config


def lines_of(data: bytes) -> list[bytes]:
    """With any kind of line end, and without the empty lines at the end."""
    return data.rstrip(b"\r\n").splitlines()
