"""The table of the formats that can be exported. Each row gathers the parts of one of them.

This is the only list of them: the window's export dialog, the `convert` command and the library all read it.
To add an export, write its writer beside the format's reader, and add a row.
"""

from collections.abc import Callable
from dataclasses import dataclass

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.formats import (
    merge_csv,
    own_pattern,
    sentencepiece_writing,
    subword_nmt,
    table,
    tiktoken_ranks,
    vocab_and_merges,
)
from bpe_explorer.formats.export_request import ExportRequest
from bpe_explorer.formats.hugging_face import writing as hugging_face
from bpe_explorer.formats.source import Parts


@dataclass(frozen=True, kw_only=True)
class ExportFormat:
    """The parts of one export format."""

    name: str  # for `--format` and the library's `format=`
    title: str  # its label in the export dialog
    purpose: str  # a sentence beside that label
    file_name: str  # the usual name of its main file
    needs_file_name: bool = False  # its library looks for that very name, so the dialog offers no other
    suffix: str | None = None  # a path with this suffix chooses the format; "" is a path without one
    is_folder: bool = False  # it is several files, so the user chooses a folder

    check: Callable[[ExportRequest], None]  # raises a UserError that says why, if it cannot hold a tokenizer
    write: Callable[[ExportRequest], Job[Parts]]  # gives the bytes of each file
    # What was written is opened as this format, and must give the same ids. None is not a tokenizer at all.
    read_back_as: table.FormatRow | None
    # If its library leaves some work to the user, this takes that out of each tokenizer for the comparison.
    comparable: Callable[[Tokenizer], Tokenizer] = lambda tokenizer: tokenizer
    remarks: Callable[[Tokenizer], list[str]] | None = None  # gives what the user must know to use the files
    # If its library runs the pattern, this gives the reasons to doubt its ids at a step, or refuses.
    pattern_remarks: Callable[[Tokenizer, int], Job[list[str]]] | None = None


HUGGING_FACE = ExportFormat(
    name="huggingface",
    title="tokenizer.json",
    purpose="For Hugging Face's tokenizers.",
    file_name="tokenizer.json",
    needs_file_name=True,
    suffix=".json",
    check=hugging_face.check_fits,
    write=hugging_face.write_one_file,
    read_back_as=table.TOKENIZER_JSON,
    pattern_remarks=own_pattern.remarks_for_hugging_face,
)
TRANSFORMERS = ExportFormat(
    name="transformers",
    title="A folder for AutoTokenizer",
    purpose="A tokenizer.json, with the config that transformers needs.",
    file_name="tokenizer.json",
    suffix="",
    is_folder=True,
    check=hugging_face.check_fits,
    write=hugging_face.write_with_config,
    read_back_as=table.TOKENIZER_JSON,
    pattern_remarks=own_pattern.remarks_for_hugging_face,
)
TIKTOKEN = ExportFormat(
    name="tiktoken",
    title=".tiktoken",
    purpose="Ranks for OpenAI's tiktoken.",
    file_name="ranks.tiktoken",
    suffix=".tiktoken",
    check=tiktoken_ranks.check_fits,
    write=tiktoken_ranks.write_tiktoken,
    read_back_as=table.TIKTOKEN,
    remarks=tiktoken_ranks.export_remarks,
    pattern_remarks=own_pattern.remarks_for_tiktoken,
)
VOCAB_AND_MERGES = ExportFormat(
    name="vocab-merges",
    title="vocab.json and merges.txt",
    purpose="GPT-2's pair of files, with a config for the special tokens.",
    file_name="vocab.json",
    is_folder=True,
    check=vocab_and_merges.check_fits,
    write=vocab_and_merges.write_vocab_and_merges,
    read_back_as=table.VOCAB_AND_MERGES,
)
SENTENCEPIECE = ExportFormat(
    name="sentencepiece",
    title="SentencePiece .model",
    purpose="For Google's sentencepiece.",
    file_name="tokenizer.model",
    suffix=".model",
    check=sentencepiece_writing.check_fits,
    write=sentencepiece_writing.write_sentencepiece,
    read_back_as=table.SENTENCEPIECE,
    comparable=sentencepiece_writing.for_plain_text,
    remarks=sentencepiece_writing.export_remarks,
)
SUBWORD_NMT = ExportFormat(
    name="subword-nmt",
    title="subword-nmt codes",
    purpose="For apply-bpe.",
    file_name="bpe.codes",
    suffix=".codes",
    check=subword_nmt.check_fits,
    write=subword_nmt.write_codes,
    read_back_as=table.SUBWORD_NMT,
    remarks=subword_nmt.export_remarks,
)
CSV = ExportFormat(
    name="csv",
    title="The merge table as CSV",
    purpose="For a spreadsheet.",
    file_name="merges.csv",
    suffix=".csv",
    check=merge_csv.check_fits,
    write=merge_csv.write_merge_csv,
    read_back_as=None,
)

# In the order in which the dialog and the help list them.
EXPORT_FORMATS = (HUGGING_FACE, TRANSFORMERS, TIKTOKEN, VOCAB_AND_MERGES, SENTENCEPIECE, SUBWORD_NMT, CSV)
