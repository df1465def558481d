"""The bytes of a tokenizer's files, which the reader of each format is given.

A project keeps these bytes, and is opened by reading them again.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TypeAlias

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.formats.json_fields import Json, typed
from bpe_explorer.formats.long_json import parse_json

# Each file of a tokenizer is a *part*, and these are the names of the parts. Projects save them.
MAIN = "main"  # the file with the vocabulary, whatever it is called on disk
MERGES = "merges.txt"
COMPANION = "companion.json"  # what our own exports keep beside a format that has no place for it
VOCAB_JSON = "vocab.json"  # the ids, if the main file is a SentencePiece model
MODEL_CONFIG = "config.json"
CONFIG = "tokenizer_config.json"
SPECIALS_MAP = "special_tokens_map.json"
ADDED_TOKENS = "added_tokens.json"
CHAT_TEMPLATE = "chat_template.jinja"
TEMPLATES_FOLDER = "additional_chat_templates"  # each template in it is a part, under its path

# The library transformers saves these beside a tokenizer. The last may be the only one that names its class.
SETTINGS_FILES = (CONFIG, SPECIALS_MAP, ADDED_TOKENS, CHAT_TEMPLATE, MODEL_CONFIG)

# The bytes of each file, under the name of its part.
Parts: TypeAlias = dict[str, bytes]


def is_named_template(part: str) -> bool:
    """Return whether a path in a model's folder is one such as additional_chat_templates/tool_use.jinja."""
    folder, _, name = part.partition("/")
    return folder == TEMPLATES_FOLDER and name.endswith(".jinja") and "/" not in name and name[0] != "."


class PatternNeeded(UserError):
    """The files do not say how text is cut, so the user must."""


@dataclass(frozen=True, eq=False)
class TokenizerSource:
    """All that is needed to build one tokenizer."""

    format: str  # the name of a row in the table of formats
    parts: Mapping[str, bytes]
    pattern: str | None = None  # how text is cut, if the user has said
    # Whether the files stand for a whole model, and so are read as their class in transformers reads them.
    # Projects from before classes were followed have this false, which keeps the ids that they had.
    follows_class: bool = False
    main_name: str = ""  # what the main file was called on disk
    notes: tuple[str, ...] = ()  # on what else was in its folder, or was missing, when it was opened

    @property
    def is_from_older_project(self) -> bool:
        """Whether this was saved before the main file's name was. Its forks need the ids that it had then."""
        return not self.main_name

    @property
    def has_settings(self) -> bool:
        return any(part in SETTINGS_FILES or is_named_template(part) for part in self.parts)

    def json(self, part: str, called: str = "") -> Json:
        """Return the object in a small JSON part, or an empty one if there is no such part.

        An error names the part, or uses the words in `called` for it.
        """
        if part not in self.parts:
            return {}
        try:
            return typed(parse_json(self.parts[part]), dict, "the whole")
        except UserError as error:
            raise UserError(f"in {called or part} beside it, {error}") from None

    @property
    def config(self) -> Json:
        """The settings that transformers would read, from all the files that they are spread over."""
        config = self.json(CONFIG)
        if not self.follows_class:
            config = self.json(SPECIALS_MAP) | config
        elif "added_tokens_decoder" not in config:
            # Only beside an older config is the map read, and then it has the last word.
            config |= self.json(SPECIALS_MAP)
        # Templates in files take the place of all those in the config.
        templates = self._templates_in_files()
        if list(templates) == ["default"]:
            config["chat_template"] = templates["default"]
        elif templates:
            config["chat_template"] = [{"name": name, "template": text} for name, text in templates.items()]
        return config

    def _templates_in_files(self) -> dict[str, str]:
        """Return each chat template that has a file of its own, under its name."""
        parts = {"default": CHAT_TEMPLATE} if CHAT_TEMPLATE in self.parts else {}
        for part in sorted(filter(is_named_template, self.parts)):
            parts[PurePosixPath(part).stem] = part
        return {name: self.parts[part].decode(errors="replace") for name, part in parts.items()}

    def lines(self, part: str) -> list[bytes]:
        """Return the lines of a part, whatever its line ends, without the empty lines at its end."""
        return self.parts[part].rstrip(b"\r\n").splitlines()
