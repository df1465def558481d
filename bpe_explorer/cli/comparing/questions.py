"""This file answers each question that the `compare` command can be asked, with one table."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle

from bpe_explorer.cli.comparing.files import read_files, reference_among
from bpe_explorer.cli.comparing.rows import PricedRow
from bpe_explorer.cli.progress import run_job, say
from bpe_explorer.cli.token_json import JsonObject
from bpe_explorer.compare.alignment import align
from bpe_explorer.compare.chat import ABOUT_CHATML, Chat, chat_under, chats_sheet
from bpe_explorer.compare.conversation_file import read_conversation
from bpe_explorer.compare.fairness import FAIRNESS
from bpe_explorer.compare.held_out import ABOUT_LANGUAGES
from bpe_explorer.compare.measures import ROUND_TRIP, Renyi, measure_all, measures_sheet
from bpe_explorer.compare.overlap import overlap_of
from bpe_explorer.compare.pricing import CONTEXT_SHARE, COST, Bill, Terms, bills_sheet
from bpe_explorer.compare.rows import TokenizerRow
from bpe_explorer.compare.sheet import LOSSY_SHARE, Sheet
from bpe_explorer.compare.size_overlay import overlay_of
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.project.project import Project


@dataclass(frozen=True)
class Answer:
    """The table that answers a question."""

    sheet: Sheet
    json_extras: Sequence[JsonObject] = ()  # for each line, the fields that only JSON has, if there are any
    failures: Sequence[str] = ()  # a message for each line that could not be worked out

    def as_json(self) -> list[JsonObject]:
        lines = self.sheet.as_json()
        if not self.json_extras:
            return lines
        return [line | extra for line, extra in zip(lines, self.json_extras, strict=True)]


def compare_splits(options: Namespace, priced_rows: list[PricedRow]) -> Answer:
    """Show how each row splits `--text`. With a price or a context size, show what the text costs instead."""
    rows = [priced.row for priced in priced_rows]
    alignment = run_job(align(rows, utf8.to_bytes(options.text), options.specials))
    extras = []
    for split in alignment.splits:
        extra = {"starts": split.tokens.starts.tolist()}
        if isinstance(split.row, TokenizerRow):  # byte patches have no ids
            extra["ids"] = split.tokens.ids.tolist()
        extras.append(extra)
    if not options.price and not options.context:
        return Answer(alignment.sheet(), extras)
    bills = [
        Bill(split, priced.terms, options.template)
        for split, priced in zip(alignment.splits, priced_rows, strict=True)
    ]
    return Answer(bills_sheet(bills), extras)


def compare_measures(options: Namespace, priced_rows: list[PricedRow]) -> Answer:
    """Measure each row on each file. The table has all the rows for one file, and then those for the next."""
    files = read_files(options)
    rows = [priced.row for priced in priced_rows]
    renyi = Renyi(options.alpha, options.over_used)
    reference = reference_among(files, options)
    results = run_job(measure_all(rows, files, options.specials, known={}))
    sheet = measures_sheet(rows, files, results, renyi, reference)
    if options.price or options.context:
        sheet = _with_costs(sheet, priced_rows, counts_template=options.template)
    if options.languages:
        sheet = sheet.remarking(ABOUT_LANGUAGES)
    if options.csv:
        _warn_of_lost_text(sheet)
        sheet = _with_newer_columns_last(sheet)

    extras = []
    for index, line in enumerate(sheet.rows):
        file = files[index // len(rows)]
        extras.append(
            {
                "bytes": file.size,
                "words": len(file.core_starts),
                "renyi_alpha": renyi.alpha,
                "loses_text": sheet.is_lossy(line),
            }
        )
    return Answer(sheet, extras)


def _with_newer_columns_last(sheet: Sheet) -> Sheet:
    """Move the columns that the first release lacked to the end, as a script may count the columns."""
    keys = [field.key for field in sheet.fields]
    newer = [key for key in keys if key in (ROUND_TRIP.key, FAIRNESS.key)]
    older = [key for key in keys if key not in newer]
    return sheet.only(older + newer)


def _with_costs(sheet: Sheet, priced_rows: list[PricedRow], counts_template: bool) -> Sheet:
    """Add two columns to a table of measures: what the tokens cost, and how much of the context they fill."""
    lines = []
    for line, tokens, priced in zip(sheet.rows, sheet.column("tokens"), cycle(priced_rows)):
        token_count = int(tokens or 0)
        if counts_template:
            token_count += priced.row.template_length
        lines.append((*line, *priced.terms.of(token_count)))
    return replace(sheet, fields=(*sheet.fields, COST, CONTEXT_SHARE), rows=lines)


def _warn_of_lost_text(sheet: Sheet) -> None:
    """Name the rows with many unknown tokens. CSV cannot mark their numbers, as the other tables do."""
    names = []
    for name, line in zip(sheet.column("tokenizer"), sheet.rows, strict=True):
        if sheet.is_lossy(line) and name not in names:
            names.append(str(name))
    if names:
        say(f"Where Unknown is {LOSSY_SHARE} or more, lost text flatters the counts: {', '.join(names)}.")


def compare_sizes(options: Namespace, projects: list[Project]) -> Answer:
    """Measure the tokenizers at several vocabulary sizes: those at each `--step`, or else some usual ones."""
    files = read_files(options)
    if not files and not all(project.stats for project in projects):
        raise UserError("--sizes needs a text to measure on. Give --file, or --languages.")
    snapshots = {}
    for path, project in zip(options.tokenizers, projects, strict=True):
        snapshots[str(path)] = project.family.snapshot
    overlay = run_job(overlay_of(snapshots, files))
    asked_sizes = []
    for sizes in overlay.by_tokenizer.values():
        asked_sizes += [int(sizes.by_step[step]) for step in options.step]
    return Answer(overlay.sheet(asked_sizes or overlay.landmarks, options.width))


def compare_vocabularies(options: Namespace, priced_rows: list[PricedRow]) -> Answer:
    """Show which tokens two tokenizers share. The plain table has examples, and the others have them all."""
    # Dropout and dynamic rows are subclasses, and have no vocabulary of their own.
    rows = [row for row, _ in priced_rows if type(row) is TokenizerRow]
    if len(rows) != 2:
        raise UserError("--vocabularies takes two tokenizers, or one and a --step.")
    first, second = rows
    overlap = run_job(overlap_of(first, second))
    if options.json or options.csv or options.markdown:
        return Answer(overlap.sheet())
    return Answer(overlap.examples())


def compare_chats(options: Namespace, priced_rows: list[PricedRow]) -> Answer:
    """Count a conversation through each tokenizer's chat template. If one fails, the others still count."""
    conversation = run_job(read_conversation(options.chat))
    if options.no_reply:
        conversation = replace(conversation, asks_for_reply=False)
    chats: list[tuple[TokenizerRow, Chat | None, Terms]] = []
    extras: list[JsonObject] = []
    failures = []
    for row, terms in priced_rows:
        if not isinstance(row, TokenizerRow):
            continue
        try:
            chat = run_job(chat_under(row, conversation))
        except UserError as error:
            chats.append((row, None, terms))
            extras.append({"text": None, "ids": None, "notes": [], "error": str(error)})
            failures.append(str(error))
        else:
            chats.append((row, chat, terms))
            ids = chat.split.tokens.ids.tolist()
            extras.append({"text": utf8.to_text(chat.split.text), "ids": ids, "notes": list(chat.notes)})
            for note in chat.notes:
                if note not in row.tokenizer.details.notes:  # Those were printed as it was opened.
                    say(f"{row.name}: {note}")
            if chat.is_assumed and not options.json:
                say(f"{row.name}: {ABOUT_CHATML}")
    return Answer(chats_sheet(chats), extras, failures)
