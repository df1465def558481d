"""Writes a tokenizer for another library, or says why that library would give other ids."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.earlier_step import at_step
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import label
from bpe_explorer.formats.export_check import check_same_ids
from bpe_explorer.formats.gathering import companion_of
from bpe_explorer.formats.hugging_face.writing import config_for, write_tokenizer_json
from bpe_explorer.formats.merge_csv import write_merge_csv
from bpe_explorer.formats.reading import read_tokenizer
from bpe_explorer.formats.source import COMPANION, CONFIG, MAIN, TokenizerFormat, TokenizerSource
from bpe_explorer.project.project import Project

Parts = dict[str, bytes]


@dataclass(frozen=True)
class ExportFormat:
    name: str  # on the command line
    title: str
    purpose: str
    file_name: str  # the usual one, and the one in a folder
    format: TokenizerFormat | None = None  # that it is read back as
    write: Callable[[Tokenizer], Job[Parts]] | None = None
    is_folder: bool = False


@dataclass(frozen=True)
class Export:
    target: ExportFormat
    step: int
    parts: Parts
    remarks: tuple[str, ...]  # what the files do not carry, or the library must be told

    def files(self, path: Path) -> dict[Path, bytes]:
        """`path` is the main file, or else the folder for it."""
        is_folder = path.is_dir() or (self.target.is_folder and path.suffix.lower() != ".json")
        main = path / self.target.file_name if is_folder else path
        named = {MAIN: main, COMPANION: companion_of(main)}
        return {named.get(part, main.with_name(part)): data for part, data in self.parts.items()}


def _writer(name: str) -> Callable[[Tokenizer], Job[Parts]]:
    """It is loaded when it is first used."""
    return lambda tokenizer: resolve_name(f"bpe_explorer.formats.{name}")(tokenizer)


def _one_file(tokenizer: Tokenizer) -> Job[Parts]:
    return {MAIN: (yield from write_tokenizer_json(tokenizer))}


def _with_config(tokenizer: Tokenizer) -> Job[Parts]:
    config = {"tokenizer_class": "PreTrainedTokenizerFast"} | config_for(tokenizer)
    return (yield from _one_file(tokenizer)) | {CONFIG: json.dumps(config, indent=2).encode()}


HUGGING_FACE = ExportFormat(
    "huggingface",
    "tokenizer.json",
    "For Hugging Face's tokenizers.",
    "tokenizer.json",
    TokenizerFormat.HUGGING_FACE,
    _one_file,
)
TRANSFORMERS = ExportFormat(
    "transformers",
    "A folder for AutoTokenizer",
    "A tokenizer.json, with the config that transformers needs.",
    "tokenizer.json",
    TokenizerFormat.HUGGING_FACE,
    _with_config,
    is_folder=True,
)
TIKTOKEN = ExportFormat(
    "tiktoken",
    ".tiktoken",
    "Ranks for OpenAI's tiktoken.",
    "ranks.tiktoken",
    TokenizerFormat.TIKTOKEN,
    _writer("tiktoken_ranks:write_tiktoken"),
)
VOCAB_AND_MERGES = ExportFormat(
    "vocab-merges",
    "vocab.json and merges.txt",
    "GPT-2's pair of files, with a config for the special tokens.",
    "vocab.json",
    TokenizerFormat.VOCAB_AND_MERGES,
    _writer("vocab_and_merges:write_vocab_and_merges"),
    is_folder=True,
)
SUBWORD_NMT = ExportFormat(
    "subword-nmt",
    "subword-nmt codes",
    "For apply-bpe.",
    "bpe.codes",
    TokenizerFormat.SUBWORD_NMT,
    _writer("subword_nmt:write_codes"),
)
CSV = ExportFormat("csv", "The merge table as CSV", "For a spreadsheet.", "merges.csv")
TARGETS = (HUGGING_FACE, TRANSFORMERS, TIKTOKEN, VOCAB_AND_MERGES, SUBWORD_NMT, CSV)


def prepare_export(project: Project, target: ExportFormat, step: int) -> Job[Export]:
    """Nothing is written yet."""
    tokenizer = project.tokenizer
    try:
        if not target.write or not target.format:
            return Export(target, step, {MAIN: (yield from _table(project, step))}, ())
        if tokenizer.model.second_pass:
            raise UserError(f"it has no place for {tokenizer.model.name}'s supermerges; a project keeps them")
        parts = yield from target.write(at_step(tokenizer, step))
        # BPE that was trained here is a plain list, which a tokenizer.json holds as it is.
        if (
            not (project.training and tokenizer.model.is_editable)
            or target.format is not TokenizerFormat.HUGGING_FACE
        ):
            yield Progress("Checking", 0.9)
            written = yield from read_tokenizer(TokenizerSource(target.format, parts))
            yield from check_same_ids(tokenizer, step, written)
    except UserError as error:
        raise UserError(f"Cannot export as {target.title}: {str(error).rstrip('.')}.") from None
    return Export(target, step, parts, tuple(_remarks(tokenizer, target)))


def _table(project: Project, step: int) -> Job[bytes]:
    if not project.tokenizer.last_step:
        raise UserError("this tokenizer has no merges")
    counts = project.stats.counts if project.stats else None
    tied = project.training.tied if project.training else None
    return write_merge_csv(project.tokenizer, step, lambda token: label(token, None), counts, tied)


def _remarks(tokenizer: Tokenizer, target: ExportFormat) -> list[str]:
    remarks = []
    if target is TIKTOKEN:
        remarks.append(
            "Ranks hold no pattern and no special tokens: give tiktoken those in the .json file beside them."
        )
        if tokenizer.template:
            remarks.append("tiktoken puts no tokens around a text: add those of the template yourself.")
    if target is SUBWORD_NMT:
        remarks.append(
            "Codes hold no ids: the alphabet and the special tokens are in the .json file beside them."
        )
        if not tokenizer.recipe or tokenizer.recipe.pre_tokenizer.pattern != "spaces":
            remarks.append("subword-nmt cuts only at spaces, so turn other whitespace into spaces first.")
    if "chat_template" in tokenizer.details.config and not target.is_folder:
        remarks.append("The chat template has no place in it; a folder for AutoTokenizer keeps that.")
    return remarks
