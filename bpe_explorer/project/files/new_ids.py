"""What an export gives a model's owner for its new ids: id_map.json, config.json, and some remarks."""

import io
import json
from collections.abc import Collection
from pathlib import Path

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.earlier_step import at_step
from bpe_explorer.core.editing.id_map import map_ids
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import visible
from bpe_explorer.formats.hugging_face.writing import config_for, write_items
from bpe_explorer.formats.json_fields import Json
from bpe_explorer.formats.model_config import ConfigRenumbering
from bpe_explorer.formats.source import MODEL_CONFIG, Parts, TokenizerSource
from bpe_explorer.project.edits import Extend, Prune, SpecialsEdit
from bpe_explorer.project.project import Project

ID_MAP = "id_map.json"
_GENERATION_CONFIG = "generation_config.json"
_ROLES_IN_MODEL_CONFIG = ("bos_token", "eos_token", "pad_token")


def needs_id_map(project: Project) -> bool:
    """Return whether the fork on show has an edit that is made in order to reshape a model's vocabulary."""
    edits = project.fork.edits if project.fork else ()
    return any(isinstance(edit, Prune | Extend | SpecialsEdit) for edit in edits)


def files_on_new_ids(project: Project, exported: Tokenizer, step: int) -> Job[tuple[Parts, tuple[str, ...]]]:
    """Return what a folder gets beside the `exported` tokenizer's own files, and the remarks on that."""
    id_map = yield from _id_map(project, step)
    stream = io.BytesIO()
    yield from write_items(stream, (json.dumps(old_ids) for old_ids in id_map), b"[]")
    parts = {ID_MAP: stream.getvalue() + b"\n"}
    if not project.is_pruned:
        if project.source and _model_config(project.source):
            return parts, (f"The old ids are kept. The model needs rows for {len(id_map):,} ids now.",)
        return parts, ()
    remarks = [f"{_about_closing_up(exported)} {ID_MAP} gives the old ids for each."]
    if not project.source:  # It was trained here, so it belongs to no model.
        return parts, tuple(remarks)

    settings = ", ".join([f"vocab_size {len(id_map)}", *_ids_of_roles(exported)])
    config = _model_config(project.source)
    if not config:
        remarks.append(
            f"Renumber the ids in the model's {MODEL_CONFIG} and {_GENERATION_CONFIG}: {settings}."
        )
        return parts, tuple(remarks)
    renumbering = ConfigRenumbering(id_map)
    parts[MODEL_CONFIG] = json.dumps(renumbering.of(config), indent=2).encode() + b"\n"
    remarks.append(
        f"{MODEL_CONFIG} is renumbered. If the model has a {_GENERATION_CONFIG}, copy the ids to it."
    )
    if renumbering.lost_keys:
        keys = ", ".join(visible(key.encode(errors="replace")) for key in renumbering.lost_keys)
        remarks.append(f"In {MODEL_CONFIG}, the ids that no token has now are left out of {keys}.")
    return parts, tuple(remarks)


def remarks_without_id_map(project: Project, exported: Tokenizer) -> tuple[str, ...]:
    """Say how to get the map, and whether the ids were closed up, in an export that is no folder."""
    if not needs_id_map(project):
        return ()
    remark = f"To get {ID_MAP}, which leads back to the old ids, export a folder."
    if project.is_pruned:
        remark = f"{_about_closing_up(exported)} {remark}"
    return (remark,)


def warnings_on_earlier_map(folder: Path, new_files: Collection[Path]) -> tuple[str, ...]:
    """Name what an earlier export made for its own ids, if these files will leave it in the folder."""
    if not (folder / ID_MAP).exists():
        return ()
    earlier = [folder / ID_MAP, folder / MODEL_CONFIG]
    left = [file.name for file in earlier if file.exists() and file not in new_files]
    if not left:
        return ()
    return (
        f"The folder {folder} held an earlier export with an {ID_MAP}. This export did not replace its "
        f"{' and '.join(left)}, which may not fit the new tokenizer. Move or delete what does not.",
    )


def _id_map(project: Project, step: int) -> Job[list[list[int]]]:
    """Return, for each id of the export, the original's ids that spell its token."""
    tokenizer = project.tokenizer
    id_map = yield from map_ids(project.family.original.tokenizer, at_step(tokenizer, step))
    if project.is_pruned:
        kept = np.flatnonzero(tokenizer.vocabulary.is_token)
        id_map = [id_map[token] for token in kept.tolist()]
    while not id_map[-1]:  # an earlier step leaves gaps at the end, which are no ids of the export
        id_map.pop()
    return id_map


def _about_closing_up(exported: Tokenizer) -> str:
    return f"The ids are renumbered, and now run from 0 to {exported.size - 1:,}."


def _model_config(source: TokenizerSource) -> Json:
    """Return the model's config.json, or nothing if it had none, or a damaged one."""
    try:
        return source.json(MODEL_CONFIG)
    except UserError:
        return {}


def _ids_of_roles(tokenizer: Tokenizer) -> list[str]:
    """Return such words as "eos_token_id 2", for each role that a token has."""
    config = config_for(tokenizer)
    id_by_content = {token.content: token.id for token in tokenizer.pipeline.added}
    return [f"{role}_id {id_by_content[config[role]]}" for role in _ROLES_IN_MODEL_CONFIG if role in config]
