"""This file keeps Compare's rows, and the terms of each, in the preferences between launches.

A choice is one line in that list. Terms are the price and the context size that the user has typed for a row.
An open tokenizer is saved as its title. Whatever is damaged is read as if it were empty.
"""

from dataclasses import astuple
from typing import Any

from bpe_explorer.compare.pricing import Terms
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.ui.compare.row_choice import KINDS_WITHOUT_TOKENIZER, RowChoice, RowKind
from bpe_explorer.ui.state.open_tokenizer import OpenTokenizer
from bpe_explorer.ui.state.preferences import Preferences

_CHOICES_KEY = "compared"
_TERMS_KEY = "terms"


def save_choices(
    preferences: Preferences, choices: list[RowChoice], titles: dict[OpenTokenizer, str]
) -> None:
    saved = []
    for choice in choices:
        title = titles.get(choice.opened) if choice.opened else None
        saved.append([choice.kind, title, choice.values, choice.is_ticked, choice.colour])
    preferences.set_json(_CHOICES_KEY, saved)


def load_choices(preferences: Preferences, titles: dict[OpenTokenizer, str]) -> list[RowChoice] | None:
    """Return the saved choices whose tokenizers are among these, or None if no list was ever saved."""
    saved = preferences.get_json(_CHOICES_KEY)
    if saved is None:
        return None
    opened_by_title = {title: opened for opened, title in titles.items()}
    choices = []
    try:
        for kind, title, values, is_ticked, *rest in saved:
            opened = opened_by_title.get(title)
            if opened or kind in KINDS_WITHOUT_TOKENIZER:
                choices.append(RowChoice(RowKind(kind), opened, values, bool(is_ticked), _colour_in(rest)))
    except (TypeError, ValueError):
        return []
    return choices


def _colour_in(rest: list[Any]) -> int | None:
    """Return the colour that ends a saved choice, or None if it was saved without one."""
    if rest and isinstance(rest[0], int):
        return rest[0]
    return None


def save_terms(preferences: Preferences, terms_by_title: dict[str, Terms]) -> None:
    preferences.set_json(_TERMS_KEY, {title: astuple(terms) for title, terms in terms_by_title.items()})


def load_terms(preferences: Preferences) -> dict[str, Terms]:
    try:
        return {title: Terms(*saved) for title, saved in preferences.get_json(_TERMS_KEY).items()}
    except (TypeError, ValueError, AttributeError, UserError):
        return {}
