"""The small JSON file that our exports put beside a format that has no place for a pattern or special tokens.

The companion of ranks.tiktoken is ranks.tiktoken.json. It holds a fingerprint of the main file, so that it is
ignored once the main file has been replaced. tiktoken's ranks and subword-nmt's codes have one.
"""

import json
from pathlib import Path

from bpe_explorer.formats.json_fields import Json
from bpe_explorer.formats.source import COMPANION, MAIN, Parts, TokenizerSource


def companion_of(main: Path) -> Path:
    return main.with_name(main.name + ".json")


def files_beside(main: Path) -> dict[str, Path]:
    return {COMPANION: companion_of(main)}


def fingerprint(text: bytes) -> str:
    """Return the SHA-256 of a text file. It is the same whatever line ends the file was saved with."""
    # The import loads OpenSSL, which takes 6 ms, and most tokenizers have no fingerprint.
    import hashlib

    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return hashlib.sha256(text.rstrip() + b"\n").hexdigest()


def read_companion(source: TokenizerSource, fingerprint_key: str) -> Json:
    """Return the companion's fields. There are none if it is missing, or was written for another file."""
    fields = source.json(COMPANION, called="the .json file")
    if fields and fields.get(fingerprint_key) == fingerprint(source.parts[MAIN]):
        return fields
    return {}


def with_companion(main: bytes, fingerprint_key: str, fields: Json) -> Parts:
    """Return the parts of an export: its main file, and a companion that has these fields."""
    companion = {fingerprint_key: fingerprint(main)} | fields
    return {MAIN: main, COMPANION: json.dumps(companion, ensure_ascii=False, indent=2).encode()}
