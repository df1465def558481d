"""Makes the files of an export in memory, or says why the other library would give other ids.

The export dialog uses this to give its verdict before anything is written. `saving.py` writes the files.
"""

from dataclasses import dataclass
from pathlib import Path

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.id_gaps import remark_on_gaps
from bpe_explorer.formats.closing_up import closed_up
from bpe_explorer.formats.companion import companion_of
from bpe_explorer.formats.export_check import check_same_ids
from bpe_explorer.formats.export_request import ExportRequest
from bpe_explorer.formats.export_table import ExportFormat
from bpe_explorer.formats.reading import read_tokenizer
from bpe_explorer.formats.source import COMPANION, MAIN, Parts, TokenizerSource
from bpe_explorer.formats.table import TOKENIZER_JSON
from bpe_explorer.formats.tekken import mistral_format_of
from bpe_explorer.project.files.new_ids import files_on_new_ids, needs_id_map, remarks_without_id_map
from bpe_explorer.project.project import Project


@dataclass(frozen=True)
class Export:
    """The files of an export, checked and ready to be written."""

    target: ExportFormat
    step: int
    parts: Parts
    remarks: tuple[str, ...]  # what the files do not hold, or what their library must be told
    is_exact: bool  # whether the files are known to give the same ids in their library

    def files(self, path: Path) -> dict[Path, bytes]:
        """Return the bytes to write at each path. `path` is the main file, or else the folder for it."""
        is_folder = path.is_dir() or (self.target.is_folder and path.suffix.lower() != ".json")
        main = path / self.target.file_name if is_folder else path
        files = {}
        for part, data in self.parts.items():
            if part == MAIN:
                files[main] = data
            elif part == COMPANION:
                files[companion_of(main)] = data
            else:
                files[main.with_name(part)] = data
        return files


def prepare_export(project: Project, target: ExportFormat, step: int) -> Job[Export]:
    """Export the project's tokenizer as it is at this step, but write nothing to disk."""
    tokenizer = project.tokenizer
    try:
        if project.is_pruned:
            tokenizer = closed_up(tokenizer)
        parts, on_gaps = yield from _checked_parts(project, tokenizer, target, step)
        on_pattern = yield from _pattern_remarks(tokenizer, target, step)
    except UserError as error:
        raise UserError(f"Cannot export as {target.title}: {str(error).rstrip('.')}.") from None
    if target.is_folder and needs_id_map(project):
        more_parts, on_new_ids = yield from files_on_new_ids(project, tokenizer, step)
        parts |= more_parts
    else:
        on_new_ids = remarks_without_id_map(project, tokenizer)
    remarks = on_pattern + _remarks(tokenizer, target) + on_new_ids + on_gaps
    return Export(target, step, parts, remarks, is_exact=target.read_back_as is not None and not on_pattern)


def _checked_parts(
    project: Project, tokenizer: Tokenizer, target: ExportFormat, step: int
) -> Job[tuple[Parts, tuple[str, ...]]]:
    """Return the files, and any remark on gaps in their ids. An earlier step may leave such gaps."""
    if target.read_back_as and tokenizer.model.second_pass:
        raise UserError(f"it has no place for {tokenizer.model.name}'s supermerges; a project keeps them")
    request = ExportRequest(
        tokenizer,
        step,
        merge_counts=project.stats.counts if project.stats else None,
        tied=project.training.tied if project.training else None,
        parity=project.training.parity if project.training else None,
    )
    target.check(request)
    parts = yield from target.write(request)

    # BPE that was trained here is a plain list of merges, which a tokenizer.json holds as it is.
    is_trained_bpe = project.training is not None and tokenizer.model.is_editable
    is_surely_exact = is_trained_bpe and target.read_back_as is TOKENIZER_JSON
    if target.read_back_as and not is_surely_exact:
        yield Progress("Checking", 0.9)
        exported = yield from read_tokenizer(TokenizerSource(target.read_back_as.name, parts))
        yield from check_same_ids(target.comparable(tokenizer), step, target.comparable(exported))
        if on_gaps := remark_on_gaps(exported.vocabulary):
            return parts, (on_gaps,)
    return parts, ()


def _pattern_remarks(tokenizer: Tokenizer, target: ExportFormat, step: int) -> Job[tuple[str, ...]]:
    if not target.pattern_remarks:
        return ()
    return tuple((yield from target.pattern_remarks(tokenizer, step)))


def _remarks(tokenizer: Tokenizer, target: ExportFormat) -> tuple[str, ...]:
    remarks = target.remarks(tokenizer) if target.remarks else []
    if target.read_back_as and not target.is_folder and "chat_template" in tokenizer.details.config:
        remarks.append(
            "This format has no place for the chat template. To keep that, export a folder for AutoTokenizer."
        )
    if mistral_format_of(tokenizer):
        remarks.append("Mistral's chat format is no template, so it is not exported. A project keeps it.")
    return tuple(remarks)
