"""Finds the pattern and the special tokens for a file of ranks, which holds neither.

They come from the companion that our own exports have, or from the published encoding that the file belongs
to, or else from the user. The settings files of transformers may then add to them.
"""

from dataclasses import replace
from pathlib import Path

from bpe_explorer.core.tokenizer import Template
from bpe_explorer.formats import companion
from bpe_explorer.formats.json_fields import Json, field
from bpe_explorer.formats.own_pattern import without_covering
from bpe_explorer.formats.published_ranks import OPENAI_FILES, RankSettings, encoding_named, encodings_of
from bpe_explorer.formats.settings_files import content_of
from bpe_explorer.formats.source import COMPANION, MAIN, SETTINGS_FILES, PatternNeeded, TokenizerSource

FINGERPRINT_KEY = "ranks_sha256"


def files_beside(main: Path) -> dict[str, Path]:
    return companion.files_beside(main) | {name: main.with_name(name) for name in SETTINGS_FILES}


def settings_for(source: TokenizerSource) -> RankSettings:
    """Return the settings. The user's pattern replaces theirs, and may also be the name of an encoding."""
    chosen = encoding_named(source.pattern) if source.pattern else None
    users_pattern = chosen.pattern if chosen else source.pattern
    fields = companion.read_companion(source, FINGERPRINT_KEY)
    known = [_from_companion(fields)] if fields else encodings_of(source.parts[MAIN])
    if source.is_from_older_project and source.pattern:
        # Only OpenAI's files had special tokens then. A fork may have given the ids of any others away.
        known = [encoding for encoding in known if fields or encoding.name in OPENAI_FILES]
    if chosen and chosen in known:
        return chosen

    if known:
        settings = replace(known[0], pattern=users_pattern or known[0].pattern)
    elif users_pattern:
        settings = RankSettings(name="", pattern=users_pattern, specials={})
    else:
        raise PatternNeeded(
            "it is not a published encoding that is known here, and its format holds no pattern"
        )
    notes = list(settings.notes)
    if chosen:
        notes.append(f"These are not the ranks of {chosen.name}, so only its pattern is used.")
    if COMPANION in source.parts and not fields:
        notes.append("The .json file beside it was not written for these ranks, and is not used.")
    return replace(settings, notes=tuple(notes))


def _from_companion(fields: Json) -> RankSettings:
    return RankSettings(
        name="",
        not_special=tuple(field(fields, "not_special", list, [])),
        template=Template(
            before=tuple(field(fields, "before_text", list, [])),
            after=tuple(field(fields, "after_text", list, [])),
        ),
        specials=field(fields, "special_tokens", dict, {}),
        pattern=without_covering(field(fields, "pat_str", str)),
    )


def template_by_config(usual: Template, config: Json, id_of: dict[str, int]) -> Template:
    """Return the tokens around a text, as far as the config changes them. `id_of` has the added tokens."""
    sides: list[tuple[int, ...]] = []
    for role, usual_ids in (("bos_token", usual.before), ("eos_token", usual.after)):
        token_id = id_of.get(content_of(config.get(role)))
        if not field(config, f"add_{role}", bool, bool(usual_ids)):
            sides.append(())
        elif token_id is None:
            sides.append(usual_ids)
        else:
            sides.append((token_id,))
    return Template(*sides)
