"""The tokens that each class puts around a text, by their names."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from bpe_explorer.formats.classes.languages import WHISPER_CODES
from bpe_explorer.formats.classes.settings import ClassSettings


class Around(NamedTuple):
    """The names of the tokens before a text and after it. An empty name stands for no token."""

    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()


TemplateRule: TypeAlias = Callable[[ClassSettings], Around]


def by_roles(before: tuple[str, ...] = (), after: tuple[str, ...] = ()) -> TemplateRule:
    """Return the rule that always puts the tokens with these roles, such as "cls_token", around a text."""

    def rule(settings: ClassSettings) -> Around:
        return Around(tuple(map(settings.token, before)), tuple(map(settings.token, after)))

    return rule


def as_asked(settings: ClassSettings) -> Around:
    """Put a first and a last token around a text only if the settings ask for them."""
    first = settings.token("bos_token") if settings.flag("add_bos_token") else ""
    last = settings.token("eos_token") if settings.flag("add_eos_token") else ""
    return Around((first,), (last,))


def mbart(settings: ClassSettings) -> Around:
    return Around(after=(settings.token("eos_token"), settings.text("src_lang", "en_XX")))


def mbart50(settings: ClassSettings) -> Around:
    return Around((settings.text("src_lang", "en_XX"),), (settings.token("eos_token"),))


def nllb(settings: ClassSettings) -> Around:
    language = settings.text("src_lang", "eng_Latn")
    if settings.flag("legacy_behaviour"):
        return Around(after=(settings.token("eos_token"), language))
    return Around((language,), (settings.token("eos_token"),))


def m2m100(settings: ClassSettings) -> Around:
    return Around((f"__{settings.text('src_lang', 'en')}__",), (settings.token("eos_token"),))


def whisper(settings: ClassSettings) -> Around:
    words = ["startoftranscript"]
    if language := settings.text("language").lower():
        words.append(WHISPER_CODES.get(language, language))
    if task := settings.text("task"):
        words.append(task)
    if not settings.flag("predict_timestamps"):
        words.append("notimestamps")
    return Around(tuple(f"<|{word}|>" for word in words), (settings.token("eos_token"),))
