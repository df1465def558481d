"""The values in a GGUF file's metadata, by their short names and with their types checked."""

from typing import Any, TypeVar

from bpe_explorer.core.base.errors import UserError

Value = TypeVar("Value")

_PREFIX = "tokenizer.ggml."
# llama.cpp's ids do not depend on these keys, unless the reader asks for them. Nor do they on a *_token_id.
_HARMLESS_KEYS = (
    "add_bos_token",
    "add_eos_token",
    "add_sep_token",
    "add_space_prefix",
    "clean_spaces",
    "merges",
    "remove_extra_whitespaces",
    "suppress_tokens",
    "token_type_count",
)
_MOST_KEYS_NAMED = 5


class GgufSettings:
    """The values in a GGUF file. A key without a dot is short for one that starts with `tokenizer.ggml.`."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values
        self._asked_for: set[str] = set()
        self.model = self.text("model")
        self.pre_tokenizer = self.text("pre")  # only a name, such as "llama-bpe"
        if self.model == "gemma4":
            self.pre_tokenizer = "gemma4"  # llama.cpp pays no heed to the file's own name then

    def get(self, key: str, default: Value) -> Value:
        """Return the value of a key, which must have the same type as the default."""
        full_key = key if "." in key else _PREFIX + key
        self._asked_for.add(full_key)
        value = self._values.get(full_key, default)
        if type(value) is not type(default):
            raise UserError(f"its {key} has the wrong type")
        return value

    def text(self, key: str) -> str:
        return self.get(key, b"").decode(errors="replace")

    def has(self, key: str) -> bool:
        return _PREFIX + key in self._values

    def notes_on_unused_keys(self) -> list[str]:
        """Name the tokenizer's keys that nothing has asked for, as a newer llama.cpp may follow them."""
        unused = []
        for key in self._values:
            is_harmless = key.endswith("_token_id") or key.removeprefix(_PREFIX) in _HARMLESS_KEYS
            if key.startswith("tokenizer.") and key not in self._asked_for and not is_harmless:
                unused.append(repr(key[:60]))
        if not unused:
            return []
        named = ", ".join(unused[:_MOST_KEYS_NAMED])
        if len(unused) > _MOST_KEYS_NAMED:
            named += f" and {len(unused) - _MOST_KEYS_NAMED:,} more"
        return [f"These keys of the file are not used here, though llama.cpp may use them: {named}."]
