"""Gathers what the model beside a tokenizer says: its config.json, and where its embedding is."""

from dataclasses import dataclass, field
from pathlib import Path

from bpe_explorer.audit.embedding import Embedding, find_embedding
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.formats.json_fields import Json
from bpe_explorer.formats.model_folder import files_of_model
from bpe_explorer.formats.source import MODEL_CONFIG
from bpe_explorer.project.project import Project


@dataclass
class ModelFiles:
    """What could be read. A problem is a sentence on a file that is there, but cannot be used."""

    config: Json = field(default_factory=dict)
    config_problem: str = ""
    embedding: Embedding | None = None
    weights_problem: str = ""


def model_files_of(project: Project) -> ModelFiles:
    model = ModelFiles()
    if project.source:
        try:
            model.config = project.source.json(MODEL_CONFIG)
        except UserError as error:
            model.config_problem = f"The model's settings cannot be read: {str(error).rstrip('.')}."
    # A model that also sees or hears keeps the settings of its text part apart.
    text_config = model.config.get("text_config")
    if isinstance(text_config, dict):
        model.config = text_config | {key: value for key, value in model.config.items() if value is not None}
    if folder := _folder_of(project):
        try:
            model.embedding = find_embedding(folder)
        except UserError as error:
            model.weights_problem = str(error)
    return model


def _folder_of(project: Project) -> Path | None:
    """Return the model's folder. A file with an unusual name may lie beside any model, so it has none."""
    if project.files and files_of_model(project.files[0]):
        return project.files[0].parent
    return None
