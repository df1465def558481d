"""Reads a tokenizer that has settings beside it: as its class does, or else with a note that it does not."""

from collections.abc import Callable
from dataclasses import replace

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.formats import table as formats
from bpe_explorer.formats import vocab_and_merges, vocab_txt
from bpe_explorer.formats.classes import from_sentencepiece, numbering, unfollowed
from bpe_explorer.formats.classes.added import tokens_in_settings, wanted_tokens
from bpe_explorer.formats.classes.choice import ChosenClass, chosen_class
from bpe_explorer.formats.classes.comparing import gives_same_ids
from bpe_explorer.formats.classes.rebuilding import rebuilt
from bpe_explorer.formats.classes.settings import ClassSettings
from bpe_explorer.formats.classes.table import GENERAL
from bpe_explorer.formats.classes.with_vocab_json import read_with_vocab_json
from bpe_explorer.formats.hugging_face.assembly import Contents, assemble_contents
from bpe_explorer.formats.hugging_face.components import flattened
from bpe_explorer.formats.hugging_face.reading import contents_of_tokenizer_json
from bpe_explorer.formats.json_fields import Json
from bpe_explorer.formats.sentencepiece import parse_sentencepiece
from bpe_explorer.formats.settings_files import (
    note_on_new_tokens,
    notes_on_contradictions,
    with_notes,
    with_settings,
)
from bpe_explorer.formats.source import TokenizerSource

_OPEN_THE_FOLDER = "Open the model's folder for the ids of transformers."
_TEMPLATE_SETTINGS = ("add_bos_token", "add_eos_token")


def read_with_settings(source: TokenizerSource) -> Job[Tokenizer]:
    """Read the files as their class does if they stand for a whole model, and otherwise by themselves."""
    try:
        return (yield from _read_for_class(source))
    except (UserError, UnicodeError):
        if source.follows_class:
            raise
    # The class was needed only for a note. If the fault is in the files themselves, it is met again here.
    note = "The settings beside it cannot all be read, so the ids may not be the model's."
    tokenizer = yield from _read_files_alone(source, note)
    return _with_config(tokenizer, source.config)


def _read_for_class(source: TokenizerSource) -> Job[Tokenizer]:
    chosen = chosen_class(source)
    settings = chosen.settings_from(source.config)
    notes = [*chosen.notes, *unfollowed.in_any_class(settings)]
    if source.follows_class:
        notes += chosen.row.notes(settings)
    read = _READERS.get(source.format, _read_other_format)
    tokenizer = yield from read(source, chosen)

    # A chat template is given the class's default tokens too.
    folder_settings = chosen.settings_from(replace(source, follows_class=True).config)
    return _with_config(with_notes(tokenizer, notes), folder_settings.values)


def _with_config(tokenizer: Tokenizer, config: Json) -> Tokenizer:
    """Give the tokenizer this config, unless its reader has found one in its own file."""
    return replace(tokenizer, details=replace(tokenizer.details, config=tokenizer.details.config or config))


def _read_tokenizer_json(source: TokenizerSource, chosen: ChosenClass) -> Job[Tokenizer]:
    """Read a tokenizer.json. A folder follows its class, and a lone file gets a note if that differs."""
    files = yield from contents_of_tokenizer_json(source)
    if not source.has_settings:
        return (yield from assemble_contents(files))
    if chosen.key == "Llama" and _is_byte_level(files.sections):
        chosen = ChosenClass("TokenizersBackend")  # AutoTokenizer knows this common mistake
    if chosen.row is not GENERAL and not _fits(chosen, files):
        tokenizer = yield from assemble_contents(files)
        return with_notes(with_settings(tokenizer, source), [_note_on_misfit(chosen)])

    as_folder = replace(source, follows_class=True)
    # Beside a tokenizer.json, transformers drops these two settings.
    config = {key: value for key, value in as_folder.config.items() if key not in _TEMPLATE_SETTINGS}
    settings = chosen.settings_from(config)
    wanted = wanted_tokens(as_folder, chosen.row, settings, in_tokenizer_json=files.added)
    of_class = rebuilt(files, chosen.row, settings, wanted)
    if not source.follows_class:
        tokenizer = with_settings((yield from assemble_contents(files)), source)
        return (yield from _noted_if_folder_differs(tokenizer, of_class, chosen))

    tokenizer = yield from assemble_contents(of_class)
    notes = [] if chosen.row.template else list(notes_on_contradictions(tokenizer, source.config))
    in_file = {token.content for token in files.added}
    new = [token for token in of_class.added if token.content not in in_file]
    if new:
        notes.append(note_on_new_tokens(new))
    if not (yield from gives_same_ids(tokenizer, replace(files, added=files.added + new))):
        notes.append(
            f"The ids are those of transformers, whose {chosen.name} overrules the tokenizer.json for some "
            "text. Open that file itself for the ids of the library tokenizers."
        )
    return with_notes(tokenizer, notes)


def _read_sentencepiece(source: TokenizerSource, chosen: ChosenClass) -> Job[Tokenizer]:
    """Read a SentencePiece model as its class does, or else as SentencePiece does, with a note on why."""
    row = chosen.row
    if not source.follows_class and chosen.key:
        note = f"The ids are SentencePiece's, and its class, {chosen.name}, may give others."
        return (yield from _read_files_alone(source, f"{note} {_OPEN_THE_FOLDER}"))
    if not chosen.key and chosen.notes:  # They say already that the ids may not be the model's.
        return (yield from _read_files_alone(source))
    if not chosen.key:
        note = "No config names its class, so the ids are SentencePiece's, and may not be the model's."
        return (yield from _read_files_alone(source, note))

    file = parse_sentencepiece(source)
    yield None
    if row.has_ids_in_vocab_json:
        return (yield from read_with_vocab_json(source, file, chosen))
    settings = chosen.settings_from(source.config | {"unk_id": file.tokens.unknown})
    if row is GENERAL:
        # Transformers finds the file only under the name tokenizer.model.
        if file.tokens.ids_of(TokenKind.ADDED) or source.main_name != "tokenizer.model":
            note = (
                f"Its class, {chosen.name}, is meant for a tokenizer.json, and the folder has none. "
                "The ids are SentencePiece's, and may not be the model's."
            )
            return (yield from _read_files_alone(source, note))
        settings = ClassSettings(settings.given, defaults=file.names_by_role)
        new_names = {token.id: token.content.encode() for token in tokens_in_settings(source)}
        files = from_sentencepiece.contents_for_general_class(file, settings, new_names)
    elif row.model["type"] == "WordPiece" or _is_byte_level_class(chosen):
        return (yield from _read_files_alone(source, _note_on_misfit(chosen)))
    else:
        files = from_sentencepiece.contents_for_class(file, row, settings)
    marked = from_sentencepiece.marked_tokens(file, files.listing.options["type"])
    wanted = wanted_tokens(source, row, settings, in_sentencepiece=marked)
    if row is GENERAL and file.spacing.adds_space:
        listed = {token.content for token in tokens_in_settings(source)}
        wanted = [replace(token, normalized=False) if token.content in listed else token for token in wanted]
    tokenizer = yield from assemble_contents(rebuilt(files, row, settings, wanted))
    return with_notes(tokenizer, _notes_on_conversion(source, chosen, settings))


def _notes_on_conversion(source: TokenizerSource, chosen: ChosenClass, settings: ClassSettings) -> list[str]:
    """Say where transformers makes no sound tokenizer of a SentencePiece model, and so is not followed."""
    notes = []
    names_sought = (chosen.row.sentencepiece_name, "tokenizer.model")
    if source.main_name and source.main_name not in names_sought:
        notes.append(
            f"Transformers does not look for {source.main_name!r} for {chosen.name}, so it gives no true ids "
            "for this folder. Here that file is read, and the ids may not be the model's."
        )
    if chosen.row.renumber is numbering.nllb and numbering.nllb_repeats_a_token(settings):
        notes.append(
            "Its config gives one token two of the roles bos, pad, eos and unk. Transformers then gives two "
            "tokens one id, which is not followed here, so the ids may not be the model's."
        )
    return notes


def _read_vocab_and_merges(source: TokenizerSource, chosen: ChosenClass) -> Job[Tokenizer]:
    if source.pattern or not _is_byte_level_class(chosen):
        return (yield from _read_other_format(source, chosen))
    listing, notes = yield from vocab_and_merges.read_listing(source)
    if chosen.row.needs_tokenizer_json:
        notes.append(
            f"Transformers reads only a tokenizer.json for {chosen.name}, so it gives no true ids for these "
            "files. Here they get that class's pipeline."
        )
    tokenizer = yield from _read_bare(source, chosen, Contents(listing, {}, notes=notes))
    if source.follows_class:
        return with_notes(tokenizer, vocab_and_merges.notes_on_unmade_tokens(tokenizer))
    return tokenizer


def _read_vocab_txt(source: TokenizerSource, chosen: ChosenClass) -> Job[Tokenizer]:
    if chosen.row.model.get("type") != "WordPiece":
        return (yield from _read_other_format(source, chosen))
    return (yield from _read_bare(source, chosen, Contents(vocab_txt.read_listing(source), {})))


def _read_bare(source: TokenizerSource, chosen: ChosenClass, files: Contents) -> Job[Tokenizer]:
    """Read files that only list tokens, and that fit their class."""
    as_folder = replace(source, follows_class=True)
    settings = chosen.settings_from(as_folder.config)
    of_class = rebuilt(files, chosen.row, settings, wanted_tokens(as_folder, chosen.row, settings))
    if not source.follows_class:
        tokenizer = yield from _read_files_alone(source)
        return (yield from _noted_if_folder_differs(tokenizer, of_class, chosen))
    return (yield from assemble_contents(of_class))


def _read_other_format(source: TokenizerSource, chosen: ChosenClass) -> Job[Tokenizer]:
    """Read files that their class, if they have one, does not read."""
    is_bare = source.format in (formats.VOCAB_AND_MERGES.name, formats.VOCAB_TXT.name)
    if chosen.key and not source.pattern and (chosen.row is not GENERAL or is_bare):
        return (yield from _read_files_alone(source, _note_on_misfit(chosen)))
    return (yield from _read_files_alone(source))


def _read_files_alone(source: TokenizerSource, *notes: str) -> Job[Tokenizer]:
    """Read the files as their own library does, without a class, and add these notes."""
    tokenizer = yield from formats.format_named(source.format).read(source)
    return with_notes(with_settings(tokenizer, source), notes)


def _noted_if_folder_differs(tokenizer: Tokenizer, of_class: Contents, chosen: ChosenClass) -> Job[Tokenizer]:
    if (yield from gives_same_ids(tokenizer, of_class)):
        return tokenizer
    note = f"The ids are those of this file, and its class, {chosen.name}, gives others for some text."
    return with_notes(tokenizer, [f"{note} {_OPEN_THE_FOLDER}"])


def _note_on_misfit(chosen: ChosenClass) -> str:
    return (
        f"Its class, {chosen.name}, is meant for other files than these, "
        "so the ids are those of the files alone, and may not be the model's."
    )


def _fits(chosen: ChosenClass, files: Contents) -> bool:
    """Return whether a tokenizer.json holds the kind of model that the class would build from it."""
    has_same_model = chosen.row.model.get("type") == files.listing.options["type"]
    has_same_symbols = _is_byte_level_class(chosen) == _is_byte_level(files.sections)
    return has_same_model and has_same_symbols and not chosen.row.is_plain_python


def _is_byte_level_class(chosen: ChosenClass) -> bool:
    sections = chosen.row.sections
    return sections is not None and _is_byte_level(sections(chosen.settings_from({}), []))


def _is_byte_level(sections: Json) -> bool:
    cuts = flattened(sections.get("pre_tokenizer"), "pretokenizers")
    return any(cut["type"] == "ByteLevel" for cut in cuts)


_READERS: dict[str, Callable[[TokenizerSource, ChosenClass], Job[Tokenizer]]] = {
    formats.TOKENIZER_JSON.name: _read_tokenizer_json,
    formats.SENTENCEPIECE.name: _read_sentencepiece,
    formats.VOCAB_AND_MERGES.name: _read_vocab_and_merges,
    formats.VOCAB_TXT.name: _read_vocab_txt,
}
