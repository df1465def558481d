"""The settings that transformers gives to a class: those of the folder, over the class's own defaults."""

from dataclasses import dataclass
from functools import cached_property

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.formats.json_fields import Json, field
from bpe_explorer.formats.settings_files import content_of

_MOST_MADE_UP_TOKENS = 10_000


@dataclass(frozen=True)
class ClassSettings:
    """The settings under their names in a tokenizer_config.json."""

    given: Json
    defaults: Json

    @cached_property
    def values(self) -> Json:
        return self.defaults | self.given

    def flag(self, key: str, default: bool = False) -> bool:
        """Return a setting that is true or false. As in Python, a null counts as false."""
        return field(self.values, key, bool, False) if key in self.values else default

    def text(self, key: str, default: str = "") -> str:
        return field(self.values, key, str, default)

    def count(self, key: str, default: int) -> int:
        """Return a number of tokens that the class makes up, such as T5's "extra_ids"."""
        count = field(self.values, key, int, default)
        if not 0 <= count <= _MOST_MADE_UP_TOKENS:
            raise UserError(f'"{key}" in its config should be from 0 to {_MOST_MADE_UP_TOKENS:,}')
        return count

    def token(self, role: str) -> str:
        """Return the text of the token that has a role such as "eos_token", or "" if none has."""
        return content_of(self.values.get(role))
