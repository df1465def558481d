"""The `compare` command. Each question gives one table."""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from bpe_explorer.cli.compared_rows import projects_from, rows_from
from bpe_explorer.cli.progress import run_job, say
from bpe_explorer.cli.token_json import print_json
from bpe_explorer.compare.alignment import align
from bpe_explorer.compare.chat import ABOUT_CHATML, Chat, chat_under, chats_sheet
from bpe_explorer.compare.conversation import Conversation, read_messages
from bpe_explorer.compare.held_out import (
    ABOUT_LANGUAGES,
    HeldOut,
    bundled_languages,
    check_parallel,
    names_for,
    read_held_out,
)
from bpe_explorer.compare.measures import DEFAULT_ALPHA, Renyi, measure_all, measures_sheet
from bpe_explorer.compare.overlap import overlap_of
from bpe_explorer.compare.pricing import CONTEXT_SHARE, COST, Bill, Terms, bills_sheet
from bpe_explorer.compare.rows import Row, TokenizerRow
from bpe_explorer.compare.sheet import LOSSY_SHARE, Sheet
from bpe_explorer.compare.sizes import DEFAULT_WIDTH, sizes_of
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.corpus.corpus import Corpus, CorpusSource
from bpe_explorer.corpus.preview import preview_of
from bpe_explorer.project.project import Project

Priced = list[tuple[Row, Terms]]
Answer = tuple[Sheet, list[dict[str, Any]]]  # and what JSON adds to each of its rows, if anything


def run(options: Namespace) -> None:
    has_files = bool(options.file or options.languages)
    asked = (
        (options.text is not None) + options.vocabularies + bool(options.chat) + (has_files or options.sizes)
    )
    if asked != 1:
        raise UserError(
            "Give one thing to compare: --file or --languages, --text, --sizes, --vocabularies or --chat."
        )
    projects = projects_from(options)
    rows = rows_from(options, projects)
    if options.text is not None:
        sheet, more = _splits(options, rows)
    elif options.vocabularies:
        sheet, more = _vocabularies(options, rows)
    elif options.chat:
        sheet, more = _chats(options, rows)
    else:
        sheet, more = _sizes(options, projects) if options.sizes else _measures(options, rows)
    if options.form == "json":
        print_json(
            [
                line | extra
                for line, extra in zip(sheet.as_json(), more or [{}] * len(sheet.rows), strict=True)
            ]
        )
    else:
        write = {"csv": sheet.as_csv, "markdown": sheet.as_markdown}.get(options.form, sheet.as_text)
        sys.stdout.buffer.write(run_job(write()).encode(errors="backslashreplace"))
    if failures := [extra["error"] for extra in more if "error" in extra]:
        sys.stdout.flush()
        raise UserError(" ".join(failures))


def _splits(options: Namespace, rows: Priced) -> Answer:
    aligned = run_job(align([row for row, _ in rows], utf8.to_bytes(options.text), options.specials))
    more = [
        {"starts": split.tokens.starts.tolist()}
        | ({"ids": split.tokens.ids.tolist()} if isinstance(split.row, TokenizerRow) else {})
        for split in aligned.splits
    ]
    if not options.price and not options.context:
        return aligned.sheet(), more
    return bills_sheet(
        [Bill(split, terms, options.template) for split, (_, terms) in zip(aligned.splits, rows, strict=True)]
    ), more


def _measures(options: Namespace, priced: Priced) -> Answer:
    paths, files = _files(options)
    rows, renyi = (
        [row for row, _ in priced],
        Renyi(DEFAULT_ALPHA if options.alpha is None else options.alpha, options.over_used),
    )
    reference = _reference(options, paths, files)
    sheet = measures_sheet(
        rows, files, run_job(measure_all(rows, files, options.specials, {})), renyi, reference
    )
    if options.price or options.context:
        lines = [
            (*line, *terms.of(int(tokens or 0) + row.around * options.template))
            for line, tokens, (row, terms) in zip(
                sheet.rows, sheet.column("tokens"), priced * len(files), strict=True
            )
        ]
        sheet = replace(sheet, fields=(*sheet.fields, COST, CONTEXT_SHARE), rows=lines)
    sheet = sheet.remarking(ABOUT_LANGUAGES * options.languages)
    more = [
        {"bytes": file.size, "words": len(file.core_starts), "renyi_alpha": renyi.alpha}
        for file in files
        for _ in rows
    ]
    lossy = list(map(sheet.is_lossy, sheet.rows))
    if options.form == "csv" and any(lossy):  # its numbers must stay numbers, so they have no mark
        names = dict.fromkeys(str(line[0]) for line in filter(sheet.is_lossy, sheet.rows))
        say((f"Where Unknown is {LOSSY_SHARE} or more, lost text flatters the counts: {', '.join(names)}.",))
    return sheet, [extra | {"loses_text": each} for extra, each in zip(more, lossy, strict=True)]


def _files(options: Namespace) -> tuple[list[Path], list[HeldOut]]:
    """Each is named as it was in the arguments."""
    bundled = bundled_languages() * options.languages
    sources = [CorpusSource(path, column=options.column, encoding=options.encoding) for path in options.file]
    if options.column is not None and not all(are_text := list(map(_is_running_text, sources))):
        sources = [
            replace(source, column=None) if is_text else source
            for source, is_text in zip(sources, are_text, strict=True)
        ]
    files = [run_job(read_held_out(source, str(source.path), options.keep_line_ends)) for source in sources]
    say(tuple(note for file in files for note in file.notes))
    files += map(run_job, map(read_held_out, map(CorpusSource, bundled), names_for(bundled)))
    return [*options.file, *bundled], files


def _is_running_text(source: CorpusSource) -> bool:
    """It is no table by itself, and cannot be read as one with this column."""
    if not source.path.is_file():  # a pipe can be read only once
        return False
    alone = run_job(preview_of(Corpus(""), replace(source, column=None)))
    return not alone.fields and not alone.problem and bool(run_job(preview_of(Corpus(""), source)).problem)


def _reference(options: Namespace, paths: list[Path], files: list[HeldOut]) -> HeldOut | None:
    if options.relative_to is None:
        return None if options.file else files[0]
    sought = options.relative_to
    for path, file in zip(paths, files, strict=True):
        if sought.casefold() == file.name.casefold() or Path(sought).resolve() == path.resolve():
            check_parallel(files, file)
            return file
    raise UserError(
        f"--relative-to names {sought}, which is not one of: {', '.join(file.name for file in files)}."
    )


def _sizes(options: Namespace, projects: list[Project]) -> Answer:
    if len(projects) > 1:
        raise UserError("--sizes is about one tokenizer. Give just that.")
    project, files = projects[0], _files(options)[1]
    if not files and not project.stats:
        raise UserError("--sizes needs a text to measure on. Give --file, or --languages.")
    sizes = run_job(sizes_of(project.tokenizer, project.stats, project.corpus, files))
    asked = [int(sizes.by_step[step]) for step in options.step]
    return sizes.sheet(
        asked or sizes.landmarks, DEFAULT_WIDTH if options.width is None else options.width
    ), []


def _vocabularies(options: Namespace, priced: Priced) -> Answer:
    rows = [row for row, _ in priced if type(row) is TokenizerRow]
    if len(rows) != 2:
        raise UserError("--vocabularies takes two tokenizers, or one and a --step.")
    overlap = run_job(overlap_of(rows[0], rows[1]))
    return (overlap.sheet() if options.form else overlap.examples()), []


def _chats(options: Namespace, priced: Priced) -> Answer:
    conversation = Conversation(run_job(read_messages(options.chat)), not options.no_reply)
    chats: list[tuple[TokenizerRow, Chat | None, Terms]] = []
    more: list[dict[str, Any]] = []
    for row, terms in priced:
        if not isinstance(row, TokenizerRow):
            continue
        try:
            chat = run_job(chat_under(row, conversation))
        except UserError as error:
            chats.append((row, None, terms))
            more.append({"text": None, "ids": None, "error": str(error)})
        else:
            chats.append((row, chat, terms))
            more.append({"text": utf8.to_text(chat.split.text), "ids": chat.split.tokens.ids.tolist()})
            if chat.is_assumed and options.form != "json":
                say((f"{row.name}: {ABOUT_CHATML}",))
    return chats_sheet(chats), more
