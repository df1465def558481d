"""Reads and writes subword-nmt's codes, which are a version and then a merge on each line:

    #version: 0.2
    t h
    th e</w>

fastBPE's codes are those of version 0.2 without that line, and with a count after each merge.

Codes hold no ids, so the tokens get those that training here would give them. Our own exports keep the
alphabet, the pattern and the special tokens in a companion file.
"""

from dataclasses import replace

import numpy as np
import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.models.merge_list import MergeList
from bpe_explorer.core.pipeline.pre_tokenizer import PreTokenizer
from bpe_explorer.core.recipe import Recipe
from bpe_explorer.core.tokenizer import Details, Tokenizer
from bpe_explorer.core.tokens.alphabet import Alphabet
from bpe_explorer.core.tokens.units import Units
from bpe_explorer.core.tokens.vocabulary import END_OF_WORD, TokenKind
from bpe_explorer.core.training.bpe import build_bpe
from bpe_explorer.formats.companion import read_companion, with_companion
from bpe_explorer.formats.export_request import ExportRequest
from bpe_explorer.formats.file_head import FileHead
from bpe_explorer.formats.json_fields import field, typed
from bpe_explorer.formats.source import COMPANION, MAIN, Parts, TokenizerSource

# In version 0.1, </w> is a symbol of its own. In version 0.2, it is joined to a word's last character.
_UNITS_OF_VERSION = {"0.1": Units.SEPARATE_MARKER, "0.2": Units.JOINED_MARKER}
_TWO_TOKENS = regex.compile(rb"[^ ]+ [^ ]+ ?")
_WITH_COUNT = regex.compile(rb"(?P<merge>[^ ]++ [^ ]++) \d++ ?")
_VISIBLE_ASCII = "".join(chr(code) for code in range(ord("!"), ord("~") + 1))
_FINGERPRINT_KEY = "codes_sha256"
_MERGES_BETWEEN_PAUSES = 2000
COUNTS_UNUSED = "Each merge has a count after it, as fastBPE writes them. Only their order is used."
_NO_ALPHABET = (
    "Codes hold no ids and no alphabet. The ids here are BPE Explorer's own, and a character beyond ASCII "
    "that is in no merge shows as <unk>, where subword-nmt leaves it standing alone."
)


# Reading.


def is_merge_list(head: FileHead) -> bool:
    """Recognise codes, and also GPT-2's merges.txt, which looks the same."""
    if head.text.startswith(b"#version:"):
        return True
    if head.starts_like_json:
        return False
    # A corpus may have two words on each line too, but it has no word markers.
    lines = without_counts(head.lines)
    has_marker = any(line.endswith(b"</w>") or line.startswith("Ġ".encode()) for line in lines)
    return has_marker and all(_TWO_TOKENS.fullmatch(line) for line in lines)


def without_counts(merges: list[bytes]) -> list[bytes]:
    """Remove the count that fastBPE writes after each merge. Lines that have none are returned as they are.

    >>> without_counts([b"h i</w> 9"]), without_counts([b"1 9"])
    ([b'h i</w>'], [b'1 9'])
    """
    if not merges or not _WITH_COUNT.fullmatch(merges[0]):
        return merges
    matches = map(_WITH_COUNT.fullmatch, merges)
    return [match["merge"] if match else line for line, match in zip(merges, matches, strict=True)]


def read_codes(source: TokenizerSource) -> Job[Tokenizer]:
    listed = source.lines(MAIN)
    header = ""
    if listed and listed[0].startswith(b"#version:"):
        header = listed.pop(0).decode()
    bare = without_counts(listed)
    has_counts = bare != listed
    lines = [line.decode() for line in bare]
    units = _units_for(header, has_counts)
    merges = _merges_in(lines)

    companion = read_companion(source, _FINGERPRINT_KEY)
    assumed_characters = _VISIBLE_ASCII + "".join(lines).replace(" ", "")
    characters = "".join(sorted(set(field(companion, "characters", str, assumed_characters))))
    listed_specials = field(companion, "special_tokens", list, [])
    specials = tuple(typed(special, str, "a special token") for special in listed_specials)
    pattern = source.pattern or field(companion, "pattern", str, "spaces")
    recipe = Recipe(
        PreTokenizer(pattern, drops_whitespace=True, specials=specials),
        Alphabet(Bpe.kind, units, characters, specials),
    )
    tokenizer = yield from _with_merges(recipe, merges)
    notes = [] if companion else [_NO_ALPHABET]
    if has_counts:
        notes.append(COUNTS_UNUSED)
    if COMPANION in source.parts and not companion:
        notes.append("The .json file beside it was not written for these codes, and is not used.")
    return replace(tokenizer, details=Details(notes=tuple(notes)))


def _units_for(header: str, has_counts: bool) -> Units:
    """Return the symbols of the version that the header names. Codes without one are fastBPE's, or old."""
    if header:
        version = header.removeprefix("#version:").strip().partition(" ")[0].removesuffix(".0")
    elif has_counts:
        version = "0.2"
    else:
        version = "0.1"
    if version not in _UNITS_OF_VERSION:
        raise UserError(f"its version is {version[:20]!r}, and only 0.1 and 0.2 are known")
    return _UNITS_OF_VERSION[version]


def _merges_in(lines: list[str]) -> list[tuple[str, str]]:
    merges = []
    for number, line in enumerate(lines, 1):
        try:
            left, right = line.strip(" ").split(" ")
        except ValueError:
            raise UserError(
                f"merge {number:,}, {line[:60]!r}, is not two tokens with a space between"
            ) from None
        merges.append((left, right))
    return merges


def _with_merges(recipe: Recipe, merges: list[tuple[str, str]]) -> Job[Tokenizer]:
    """Build the tokenizer. Each new token gets the next id, and several merges may make the same token."""
    alphabet = recipe.alphabet.vocabulary
    symbols = np.flatnonzero(alphabet.kinds == TokenKind.ORDINARY).tolist()
    id_of = {alphabet[symbol].text: symbol for symbol in symbols}
    first_pairs: list[tuple[int, int]] = []  # for each new token, the pair that first makes it
    result_of_pair: dict[tuple[int, int], int] = {}  # every merge, in order; a repeated line adds nothing
    for number, (left, right) in enumerate(merges, 1):
        for part in (left, right):
            if part not in id_of:
                raise UserError(
                    f"merge {number:,} joins {left!r} and {right!r}, but no earlier merge makes {part!r}"
                )
        pair = (id_of[left], id_of[right])
        if left + right not in id_of:
            id_of[left + right] = len(alphabet) + len(first_pairs)
            first_pairs.append(pair)
        result_of_pair.setdefault(pair, id_of[left + right])
        if number % _MERGES_BETWEEN_PAUSES == 0:
            yield None

    tokenizer = build_bpe(recipe, np.array(first_pairs, np.int32).reshape(-1, 2))
    pairs = np.array(list(result_of_pair), np.int32)
    results = np.array(list(result_of_pair.values()), np.int32)
    return replace(tokenizer, model=replace(tokenizer.model, merges=MergeList.of(pairs, results)))


# Writing.


def check_fits(request: ExportRequest) -> None:
    tokenizer = request.tokenizer
    model = tokenizer.model
    if not isinstance(model, Bpe) or model.by_bytes or not tokenizer.vocabulary.ends_word.any():
        raise UserError(
            "they hold only characters with an end-of-word marker, as in the subword-nmt and classic presets"
        )
    if _pattern_of(tokenizer, model) not in ("spaces", "whitespace"):
        raise UserError("subword-nmt cuts text at spaces, and this tokenizer cuts it by a pattern")
    if tokenizer.vocabulary.tokens.containing(END_OF_WORD.encode()).any():
        raise UserError(
            f"a token holds the characters {END_OF_WORD}, which subword-nmt would take for its marker"
        )


def write_codes(request: ExportRequest) -> Job[Parts]:
    tokenizer = request.tokenizer
    model = tokenizer.model
    assert isinstance(model, Bpe)
    version = "0.1" if _has_separate_marker(model) else "0.2"
    lines = [f"#version: {version}\n"]
    for index, (left, right) in enumerate(tokenizer.merges.tolist()):
        lines.append(f"{tokenizer.vocabulary[left].text} {tokenizer.vocabulary[right].text}\n")
        if index % _MERGES_BETWEEN_PAUSES == 0:
            yield None

    # The speller's last axis is the code point. The other two are the character's place in a word.
    code_points = np.flatnonzero((model.speller.ids != MISSING).any(axis=(0, 1)))
    settings = {
        "pattern": _pattern_of(tokenizer, model),
        "characters": "".join(chr(code) for code in code_points.tolist()).replace(" ", ""),
        "special_tokens": [token.content for token in tokenizer.pipeline.added],
    }
    return with_companion("".join(lines).encode(), _FINGERPRINT_KEY, settings)


def _has_separate_marker(model: Bpe) -> bool:
    return model.speller.marker is not None


def _pattern_of(tokenizer: Tokenizer, model: Bpe) -> str:
    """Return the tokenizer's pattern. If its file names none, return that of the nearest preset."""
    if tokenizer.recipe:
        return tokenizer.recipe.pre_tokenizer.pattern
    return "whitespace" if _has_separate_marker(model) else "spaces"


def export_remarks(tokenizer: Tokenizer) -> list[str]:
    remarks = ["Codes hold no ids: the alphabet and the special tokens are in the .json file beside them."]
    if not tokenizer.recipe or tokenizer.recipe.pre_tokenizer.pattern != "spaces":
        remarks.append("subword-nmt cuts only at spaces, so turn other whitespace into spaces first.")
    return remarks
