"""The `decode` command writes the bytes that some ids stand for, or checks the ids against their text."""

import codecs
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from pathlib import Path

from bpe_explorer.analysis.text.given_ids import GivenIds, check_ids, note_on_masks
from bpe_explorer.analysis.text.invisible import invisible_in, sentence_on_invisible
from bpe_explorer.analysis.text.prompt_trap import PromptEnd, judge_end, trap_at_end
from bpe_explorer.analysis.text.written_ids import MASKED, read_ids, rows_of_ids
from bpe_explorer.cli.common_arguments import add_json_option, add_tokenizer_arguments
from bpe_explorer.cli.inputs import open_tokenizer, read_input
from bpe_explorer.cli.progress import run_job, say
from bpe_explorer.cli.token_json import JsonObject, print_json
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import parse_ids, readable

_EndJudge = Callable[..., Job[PromptEnd | None]]  # It is `judge_end`, or `trap_at_end` for the traps alone.


def add_arguments(parser: ArgumentParser) -> None:
    add_tokenizer_arguments(parser)
    add = parser.add_argument
    add(
        "ids",
        metavar="ID",
        nargs="*",
        help="the ids; without them or --file, they are read from standard input",
    )
    add("--file", metavar="F", type=Path, help="read the ids from this file; - is standard input")
    add("--check", action="store_true", help="say where encoding the text would give other ids, and why")
    add_json_option(parser)


def run(options: Namespace) -> None:
    if options.json and not options.check:
        raise UserError("--json is for --check. Give both, or leave --json out to get the bytes.")
    tokenizer = open_tokenizer(options.tokenizer, options.pattern).tokenizer
    written = _as_text(read_input(" ".join(options.ids) or None, options.file, name="ids"))
    if not options.check:
        _write_bytes(tokenizer, written)
        return
    check = run_job(check_ids(tokenizer, read_ids(written)))
    say(*check.notes)
    if options.json:
        say(*check.warnings, *_warnings_for_json(check))
        print_json(_check_json(check))
    elif check.rows:
        _print_batch(check)
    else:
        _print_check(check, judge_end)  # Of a single text, it is also worth saying that it ends safely.
    if check.problem:
        raise UserError(check.problem)


def _write_bytes(tokenizer: Tokenizer, written: str) -> None:
    """Write the bytes of these ids. All are checked first, so nothing is written if one is wrong."""
    rows, notes = rows_of_ids(written)
    masked_count = 0

    def unmasked_ids() -> Iterator[int]:
        nonlocal masked_count
        for row in rows:
            for number in parse_ids(row):
                if number == MASKED:
                    masked_count += 1
                else:
                    yield number

    portions = tokenizer.decode_in_portions(unmasked_ids())
    say(*notes)
    if len(rows) > 1:
        say(f"The {len(rows):,} rows are written end to end. To see them apart, add --check.")
    if masked_count:
        say(note_on_masks(masked_count))
    sys.stdout.buffer.writelines(portions)


def _check_json(check: GivenIds) -> JsonObject:
    differences = [
        {
            "start": each.start,
            "end": each.end,
            "given": each.given,
            "canonical": each.canonical,
            "message": str(each.sentence),
        }
        for each in check.differences
    ]
    answer: JsonObject = {
        "text": check.text.decode("utf-8", "backslashreplace"),
        "canonical": check.is_canonical,
        "ids": check.encoded,
        "differences": differences,
    }
    if check.rows:
        answer["rows"] = [_check_json(row) for row in check.rows]
    return answer


def _print_batch(batch: GivenIds) -> None:
    for number, row in enumerate(batch.rows, start=1):
        print(f"Row {number:,}:")
        _print_check(row, trap_at_end)
        print()
    print(batch.verdict)


def _print_check(check: GivenIds, judge: _EndJudge) -> None:
    print(f"{readable(check.text)}\n\n{check.verdict}")
    for warning in check.warnings:
        print(warning)
    for difference in check.differences:
        print(f"  At byte {difference.start:,}: {difference.sentence}")
    if check.differences:
        print("Encoding gives:", *check.encoded)
    for remark in _remarks_on_text(check, judge):
        print(remark)


def _warnings_for_json(check: GivenIds) -> list[str]:
    """Return the warnings on the text. In a batch, each names its row."""
    if not check.rows:
        return _remarks_on_text(check, trap_at_end)
    warnings = []
    for number, row in enumerate(check.rows, start=1):
        warnings += [f"Row {number:,}: {warning}" for warning in _remarks_on_text(row, trap_at_end)]
    return warnings


def _remarks_on_text(check: GivenIds, judge: _EndJudge) -> list[str]:
    """Return any warning of invisible characters, and what the judge says of the text's end as a prompt."""
    remarks = []
    if invisible := run_job(invisible_in(check.text)):
        remarks.append(str(sentence_on_invisible(invisible)))
    tokenizer = check.tokenizer
    trace = run_job(tokenizer.trace(check.text, specials=True))
    end = run_job(judge(tokenizer, trace, tokenizer.last_step, specials=True))
    if end and end.examples:
        remarks.append(str(end.sentence))
    return remarks


def _as_text(data: bytes) -> str:
    # Windows PowerShell writes UTF-16 when it redirects the output of `encode` to a file.
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    return utf8.to_text(data)
