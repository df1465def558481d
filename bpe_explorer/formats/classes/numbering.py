"""How classes number the tokens of a SentencePiece model afresh, and which special tokens they make up.

Models that were trained with fairseq keep the ids 0 to 3 for its own four tokens. SentencePiece has only
three there, so all its other ids move up by one.
"""

from typing import Any, TypeAlias

from bpe_explorer.formats.classes import languages
from bpe_explorer.formats.classes.settings import ClassSettings

# The name and the score of each token, in the order of their ids.
Scored: TypeAlias = list[tuple[bytes, float]]

_FAIRSEQ_ROLES = ("bos_token", "pad_token", "eos_token", "unk_token")
_NEVER_CHOSEN = -100.0  # a score


def _scored(*names: str, score: float = 0.0) -> Scored:
    return [(name.encode(), score) for name in names if name]


def _with_roles(settings: ClassSettings, *roles: str) -> Scored:
    # A role that the config sets to null still takes up its id.
    return _scored(*(settings.token(role) or "None" for role in roles))


# Each of these is given the tokens of the SentencePiece model, and returns those of the class.


def unchanged(settings: ClassSettings, tokens: Scored) -> Scored:
    return tokens


def _like_fairseq(settings: ClassSettings, tokens: Scored, codes: tuple[str, ...]) -> Scored:
    first = _with_roles(settings, *_FAIRSEQ_ROLES)
    return first + tokens[3:] + _scored(*codes) + _with_roles(settings, "mask_token")


def xlm_roberta(settings: ClassSettings, tokens: Scored) -> Scored:
    return _like_fairseq(settings, tokens, codes=())


def mbart(settings: ClassSettings, tokens: Scored) -> Scored:
    return _like_fairseq(settings, tokens, languages.MBART)


def mbart50(settings: ClassSettings, tokens: Scored) -> Scored:
    return _like_fairseq(settings, tokens, languages.MBART50)


def nllb(settings: ClassSettings, tokens: Scored) -> Scored:
    first = _with_roles(settings, *_FAIRSEQ_ROLES)
    taken = {name for name, _ in first}
    return first + [(name, score) for name, score in tokens if name not in taken]


def nllb_repeats_a_token(settings: ClassSettings) -> bool:
    """Return whether one token has two of the first four roles, which upsets transformers' numbering."""
    return len(set(_with_roles(settings, *_FAIRSEQ_ROLES))) < len(_FAIRSEQ_ROLES)


def camembert(settings: ClassSettings, tokens: Scored) -> Scored:
    first = _scored("<s>NOTUSED") + _with_roles(settings, "pad_token")
    first += _scored("</s>NOTUSED") + _with_roles(settings, "unk_token")
    first += _scored("<unk>NOTUSED", score=_NEVER_CHOSEN)
    return first + tokens[1:] + _with_roles(settings, "mask_token")


def pegasus(settings: ClassSettings, tokens: Scored) -> Scored:
    # For this step alone, transformers has the two masks' defaults the other way round.
    swapped = ClassSettings(settings.given, {"mask_token": "<mask_1>", "mask_token_sent": "<mask_2>"})
    masks = dict.fromkeys([swapped.token("mask_token"), swapped.token("mask_token_sent")])
    first = _with_roles(settings, "pad_token", "eos_token") + _scored(*masks)
    return first + _scored(*_pegasus_spares(settings), score=_NEVER_CHOSEN) + tokens[2:]


def t5(settings: ClassSettings, tokens: Scored) -> Scored:
    """T5 numbers <extra_id_0>, <extra_id_1> and so on backwards from its last id."""
    return tokens + _scored(*reversed(_t5_sentinels(settings)))


def _pegasus_spares(settings: ClassSettings) -> list[str]:
    return [f"<unk_{number}>" for number in range(2, settings.count("offset", 103))]


def _t5_sentinels(settings: ClassSettings) -> list[str]:
    return [f"<extra_id_{number}>" for number in range(settings.count("extra_ids", 100))]


# Each of these returns a class's special tokens that have no role. `found` has those that the files give.


def found_extras(settings: ClassSettings, found: list[Any]) -> list[Any]:
    return found


def camembert_extras(settings: ClassSettings, found: list[Any]) -> list[Any]:
    return found or ["<s>NOTUSED", "</s>NOTUSED", "<unk>NOTUSED"]


def xlnet_extras(settings: ClassSettings, found: list[Any]) -> list[Any]:
    return found or ["<eop>", "<eod>"]


def xglm_extras(settings: ClassSettings, found: list[Any]) -> list[Any]:
    return found + [f"<madeupword{number}>" for number in range(7)]


def mbart_extras(settings: ClassSettings, found: list[Any]) -> list[Any]:
    return [*languages.MBART, *found]


def mbart50_extras(settings: ClassSettings, found: list[Any]) -> list[Any]:
    return [*found, *languages.MBART50]


def pegasus_extras(settings: ClassSettings, found: list[Any]) -> list[Any]:
    return [settings.token("mask_token_sent"), *_pegasus_spares(settings)]


def t5_extras(settings: ClassSettings, found: list[Any]) -> list[Any]:
    return found + _t5_sentinels(settings)
