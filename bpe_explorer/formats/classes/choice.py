"""Finds the class that AutoTokenizer takes for a folder."""

from dataclasses import dataclass

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.formats.classes.model_types import class_for, overrules_config
from bpe_explorer.formats.classes.settings import ClassSettings
from bpe_explorer.formats.classes.table import CLASSES, GENERAL, ClassRow
from bpe_explorer.formats.json_fields import Json, field
from bpe_explorer.formats.source import MODEL_CONFIG, TokenizerSource

# These types have no class of their own. They take the general one, unless a config names another.
_TYPES_WITHOUT_CLASS = ("llama", "bloom", "falcon", "gpt_oss", "deepseek_v2", "deepseek_v3", "smollm3")


@dataclass(frozen=True)
class ChosenClass:
    """A folder's class, as far as its settings tell."""

    key: str  # in the table of classes, or "" if none is named or the one that is named is not there
    unknown: str = ""  # what is named and not in that table, such as "the class 'XTokenizer'"
    notes: tuple[str, ...] = ()  # on why the ids may not be the model's

    @property
    def row(self) -> ClassRow:
        return CLASSES.get(self.key, GENERAL)

    @property
    def name(self) -> str:
        return "PreTrainedTokenizerFast" if self.row is GENERAL else f"{self.key}Tokenizer"

    def settings_from(self, config: Json) -> ClassSettings:
        return ClassSettings(config, self.row.defaults)


def chosen_class(source: TokenizerSource) -> ChosenClass:
    notes = []
    try:
        model_config = source.json(MODEL_CONFIG)
        model_type = field(model_config, "model_type", str, "")
        named_by_model = field(model_config, "tokenizer_class", str, "")
    except UserError:
        model_type = named_by_model = ""
        notes.append("The config.json beside it is damaged, so the ids may not be the model's.")
    config = source.config
    named = field(config, "tokenizer_class", str, "") or named_by_model
    has_own_code = _has_own_code(config) and not overrules_config(model_type)
    key = _key_for(named, model_type, has_own_code)

    unknown = ""
    if key and key not in CLASSES:
        unknown = f"the class {named[:60]!r}"
    elif model_type and not key:
        unknown = f"the model type {model_type[:60]!r}"

    if has_own_code:
        notes.append(
            "Its config names code of its own, which is never run, so the ids may not be the model's."
        )
    elif unknown:
        notes.append(
            f"Its config names {unknown}, which BPE Explorer does not follow. "
            "The ids are those of the files alone, and may not be the model's."
        )
    return ChosenClass("" if unknown else key, unknown, tuple(notes))


def _key_for(named: str, model_type: str, has_own_code: bool) -> str:
    """Choose between the class that a config names and the one that goes with the model's type."""
    usual = class_for(model_type)
    if not named:
        return "TokenizersBackend" if model_type in _TYPES_WITHOUT_CLASS else usual
    if not has_own_code and usual and (CLASSES[usual] is GENERAL or overrules_config(model_type)):
        return usual
    return named.removesuffix("Fast").removesuffix("Tokenizer") or named


def _has_own_code(config: Json) -> bool:
    code = config.get("auto_map")
    return bool(code.get("AutoTokenizer") if isinstance(code, dict) else code)
