"""This file reads a list that has a merge on each line: `t h`, `t + h`, `1. t + h → th` or `('t', 'h')`.

A token may itself be a digit, a plus sign or a bracket. So the first merge, whose tokens are single symbols,
decides whether the lines are numbered and whether they are just two tokens each.
"""

import regex

from bpe_explorer.analysis.merge_lists.printed import token_in
from bpe_explorer.analysis.merge_lists.written import WrittenList, WrittenMerge, error_on, quoted
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokens.display import counted

_LINES_PER_PAUSE = 200
_LONGEST_SPLIT_LINE = 2000  # characters. The patterns below would be slow on a longer one.
_ADVICE = "Write two tokens, as in “t + h”, with · or Ġ for a space."

STRING = r"""b?(?:'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")"""
_LITERAL = rf"(?:{STRING}|\d++)"
# In the next patterns, only a space is a blank. Tabs have become spaces, and other blanks may be tokens.
_PRINTED_PAIR = regex.compile(rf"[(\[] *(?P<left>{_LITERAL}) *, *(?P<right>{_LITERAL}) *[)\]]")
_LABEL = regex.compile(r"[A-Za-z :=]*+\(?")  # It may stand before a printed pair, as in "Best pair: ".
_ANOTHER_TUPLE = regex.compile(r" *, *[(\[]")
_QUOTED_PAIR = regex.compile(rf"(?P<left>{STRING})(?: *[,+] *| +)(?P<right>{STRING})(?P<rest> .*|)")
_BARE_PAIRS = [
    regex.compile(pair + r"(?P<rest>(?:[ ,;:].*)?)")
    for pair in (
        r"(?P<left>[^ ]+) +\+ +(?P<right>[^ ]+?)",  # t + h
        r"\( *(?P<left>[^ ]+?) *, *(?P<right>[^ ]+?) *\)",  # (t, h)
        r"(?P<left>[^ ]+?)\+(?P<right>[^ ]+?)",  # t+h
        r"(?P<left>[^ ]+?) *[,;] *(?P<right>[^ ]+?)",  # t,h
        r"(?P<left>[^ ]+) +(?P<right>[^ ]+?)",  # t h
    )
]
_TWO_TOKENS = regex.compile(r"(?P<left>[^ ]+) +(?P<right>[^ ]+)")
TWO_SYMBOLS = regex.compile(r"[^ ] +(?:[^ ]|[^ ]?</w>)")
_WITH_PLUS = r"[^ ,;]+ ?\+ ?[^ ,;]+"
_WITH_SPACE = r"[^ ,;]+ [^ ,;]+"
_SEVERAL = regex.compile(
    rf"(?P<merge>{_WITH_PLUS})(?:[,;] *(?P<merge>{_WITH_PLUS}))+|"
    rf"(?P<merge>{_WITH_SPACE})(?:[,;] *(?P<merge>{_WITH_SPACE}))+"
)
_NUMBERING = regex.compile(r"(?i)(?:(?:step|merge|round)? *#?\d+(?:/\d+)?(?:[.):,;] *| +)|[-*•] +)")
# This is what may follow a pair, beside the token that it makes: arrows, counts and ids.
_REMARKS = regex.compile(r"(?i)(?:[-=>→⇒×x:,;.()\d ]|count|freq(?:uency)?|times|occurrences|tied?)*+")
# The new token may be spelled otherwise than its two parts. It then has an arrow, or an id and a count.
_NEW_TOKEN = regex.compile(r" +(?:->|=>|→) *[^ ]+| [^ ]+(?= \d+ \d)")
_NEW_ID = regex.compile(r" *(?:->|→|:) *(?P<id>\d{1,9})\b")
_COMMENT = regex.compile(r"#version.*|# *[A-Za-z]{2,}.*|[,;]{3,}|[-=]{3,}")
_TITLE = regex.compile(r"(?i).*\b(?:merges|pairs?|bpe)\b.*|.{3,}:")


def read_lines(text: str) -> Job[WrittenList]:
    reader = _LineReader()
    for number, line in enumerate(text.split("\n"), start=1):
        line = line.replace("\t", " ").strip(" ")
        if line:
            reader.read(line, number)
        if number % _LINES_PER_PAUSE == 0:
            yield None
    return WrittenList(reader.merges, reader.notes())


class _LineReader:
    """Reads the lines in order, and expects each merge to be written as the first one was."""

    def __init__(self) -> None:
        self.merges: list[WrittenMerge] = []
        self._is_plain = False  # A line of two fields is two tokens, whatever they look like.
        self._is_numbered = False
        self._usual: list[regex.Pattern[str]] = []  # If the first merge had no quotes, this has its pattern.
        # These two hold each text that was ignored, after its line number.
        self._skipped_lines: list[tuple[int, str]] = []
        self._asides: list[tuple[int, str]] = []

    def read(self, line: str, number: int) -> None:
        if not self.merges:
            if _is_heading(line):
                self._skipped_lines.append((number, line))
                return
            self._is_plain = bool(TWO_SYMBOLS.fullmatch(line))
            self._is_numbered = not self._is_plain and _is_numbered(line)

        if self._is_plain and (two := _TWO_TOKENS.fullmatch(line)):
            self.merges.append(WrittenMerge(two["left"], two["right"], number))
        elif _COMMENT.fullmatch(line):
            self._skipped_lines.append((number, line))
        else:
            numbering = _NUMBERING.match(line) if self._is_numbered else None
            self._read_merges(line[numbering.end() :] if numbering else line, number)

    def notes(self) -> list[str]:
        """Name what was ignored."""
        notes = []
        if self._skipped_lines:
            number, line = self._skipped_lines[0]
            others = len(self._skipped_lines) - 1
            more = f" The same goes for {counted(others, 'more line')}." if others else ""
            notes.append(f"Line {number:,}, {quoted(line)}, was skipped as a heading or a comment.{more}")
        if self._asides:
            number, rest = self._asides[0]
            example = f"{quoted(rest)} on line {number:,}"
            notes.append(f"Only the pairs were checked, and not what stands beside them, such as {example}.")
        return notes

    def _read_merges(self, line: str, number: int) -> None:
        first_pair = _PRINTED_PAIR.search(line)
        if _bare_pair_in(line, self._usual):
            self._read_bare_pair(line, number)
        elif first_pair and _LABEL.fullmatch(line, endpos=first_pair.start()):
            self._read_printed_pairs(line, first_pair, number)
        elif quoted_pair := _QUOTED_PAIR.fullmatch(line):
            self._add_literals(quoted_pair, number)
            self._pass_over(quoted_pair["rest"], number)
        elif several := _SEVERAL.fullmatch(line.rstrip(",;")):
            for merge in several.captures("merge"):
                self._read_bare_pair(merge, number)
        else:
            self._read_bare_pair(line, number)

    def _read_printed_pairs(self, line: str, first_pair: regex.Match[str], number: int) -> None:
        """Read pairs such as ('t', 'h'), for as long as only commas and numbers stand between them."""
        self._pass_over(line[: first_pair.start()].rstrip("("), number)
        end = first_pair.start()
        for pair in _PRINTED_PAIR.finditer(line):
            if not _REMARKS.fullmatch(line, end, pair.start()):
                break
            self._add_literals(pair, number)
            end = pair.end()
        if _ANOTHER_TUPLE.match(line, end):
            raise error_on(
                number, f"{quoted(line[end:].lstrip(', '))} does not start with a merge. {_ADVICE}"
            )
        self._pass_over(line[end:], number)
        if new_id := _NEW_ID.match(line, end):
            self.merges[-1] = self.merges[-1]._replace(new_id=int(new_id["id"]))

    def _add_literals(self, pair: regex.Match[str], number: int) -> None:
        left = token_in(pair["left"], number)
        right = token_in(pair["right"], number)
        self.merges.append(WrittenMerge(left, right, number))

    def _read_bare_pair(self, line: str, number: int) -> None:
        pair = _bare_pair_in(line, self._usual + _BARE_PAIRS)
        if not pair:
            raise error_on(number, f"{quoted(line)} is not a merge. {_ADVICE}")
        if not self.merges:
            self._usual = [pair.re]
        self.merges.append(WrittenMerge(pair["left"], pair["right"], number))
        self._pass_over(pair["rest"], number)

    def _pass_over(self, rest: str, number: int) -> None:
        if rest.strip(" ,;"):
            self._asides.append((number, rest.strip(" ,;")))


def _bare_pair_in(line: str, patterns: list[regex.Pattern[str]]) -> regex.Match[str] | None:
    """Match two tokens without quotes. Only their merged token and some numbers may follow them."""
    if len(line) > _LONGEST_SPLIT_LINE:
        return None
    for pattern in patterns:
        pair = pattern.fullmatch(line)
        if not pair:
            continue
        new_token = _NEW_TOKEN.match(pair["rest"])
        ignored = new_token.group() if new_token else pair["left"] + pair["right"]
        if _REMARKS.fullmatch(pair["rest"].replace(ignored, "", 1)):
            return pair
    return None


def _is_heading(line: str) -> bool:
    """Return whether a line before the first merge is a header, a title or the names of columns."""
    if _PRINTED_PAIR.search(line):
        return False
    return bool(_COMMENT.fullmatch(line) or _TITLE.fullmatch(line))


def _is_numbered(first_line: str) -> bool:
    """Return whether the first merge has a number or a bullet in front."""
    numbering = _NUMBERING.match(first_line)
    if not numbering:
        return False
    rest = first_line[numbering.end() :]
    if rest.startswith("+ "):  # The line is a merge of a digit, such as "1 + 0".
        return False
    return bool(
        _PRINTED_PAIR.search(rest) or _QUOTED_PAIR.fullmatch(rest) or _bare_pair_in(rest, _BARE_PAIRS)
    )
