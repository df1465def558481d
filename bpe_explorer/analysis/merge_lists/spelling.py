"""This file turns the tokens of a written list into forms, which are their bytes with any `</w>`.

Lists write a space as Ġ, ·, ▁ or _, and each of those may also just be itself. So every spelling that the
list might use is tried, and the one that makes the most sense of it is kept.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from bpe_explorer.analysis.merge_lists.written import WrittenList, WrittenToken
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.byte_spelling import spelled
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokens.alphabet import Alphabet
from bpe_explorer.core.tokens.display import from_visible, quoted_form
from bpe_explorer.core.tokens.forms import WORD_END, Rule
from bpe_explorer.core.tokens.units import Units
from bpe_explorer.core.tokens.vocabulary import END_OF_WORD

_MERGES_PER_PAUSE = 500
_MARKER = END_OF_WORD.encode()
_BYTE_BY_CHARACTER = {character: byte for byte, character in enumerate(spelled(bytes(range(256))))}
_SPACE_MARKS = "▁␣_"
_TEXTBOOK_MARKER = "_"  # Jurafsky and Martin end each word with this, in place of </w>.
_BLIND_REPLACEMENT = (
    "In a program, the usual source of such a token is a text replacement, such as str.replace, that ignores "
    "the edges of tokens: it finds “h a” in “th a” too."
)


class _Spelling(NamedTuple):
    read: Callable[[str], bytes]
    note: str = ""  # It tells the user of a guess.


class SpelledList(NamedTuple):
    rules: list[Rule]  # They stop before the first merge that uses a token which is not made yet.
    notes: list[str]
    unmade: str = ""  # If there is such a merge, this message has its line and its token.


def spell_list(
    written: WrittenList, alphabet: Alphabet, corpus_text: bytes, right_rules: Sequence[Rule]
) -> Job[SpelledList]:
    """Return the list's rules, for as long as they use only tokens that have been made.

    `corpus_text` holds every character of the corpus, and `right_rules` are those that training learns.
    """
    rules_by_spelling = {}
    for spelling in _spellings_for(written, alphabet.units, corpus_text):
        rules_by_spelling[spelling] = yield from _rules_while_known(written, spelling, alphabet.units)

    def merit(spelling: _Spelling) -> tuple[int, int]:
        rules = rules_by_spelling[spelling]
        return agreeing_steps(rules, right_rules), len(rules)

    # Of equally good spellings, `max` keeps the first, which is the likeliest.
    spelling = max(rules_by_spelling, key=merit)
    rules = rules_by_spelling[spelling]
    notes = [spelling.note] if spelling.note else []
    if len(rules) < len(written.merges):
        problem = _why_unknown(written, rules, spelling, alphabet.units)
        return SpelledList(rules, notes, unmade=str(written.error_at(len(rules), problem)))
    return SpelledList(rules, notes)


def agreeing_steps(rules: Sequence[Rule], other_rules: Sequence[Rule]) -> int:
    """Return for how many steps, from the first, two lists are the same."""
    for index, (rule, other) in enumerate(zip(rules, other_rules, strict=False)):
        if rule != other:
            return index
    return min(len(rules), len(other_rules))


def _spellings_for(written: WrittenList, units: Units, corpus_text: bytes) -> list[_Spelling]:
    """Return the spellings that the list might use, the likeliest first."""
    text = ""
    for merge in written.merges:
        text += "".join(token for token in (merge.left, merge.right) if isinstance(token, str))
    spellings = []
    if "Ġ" in text or "Ċ" in text:
        spellings.append(_Spelling(_from_gpt2))
    for mark in _SPACE_MARKS:
        if mark in text and mark.encode() not in corpus_text:
            if mark == _TEXTBOOK_MARKER and units.marks_word_ends:
                meaning, name = END_OF_WORD, f"the end of a word, {END_OF_WORD}"
            else:
                meaning, name = " ", "a space"
            spellings.append(_Spelling(partial(_with_mark, mark, meaning), f"“{mark}” was read as {name}."))
    if not text.isascii() or "\\x" in text:
        spellings += [_Spelling(from_visible), _Spelling(_from_gpt2)]
    return [*spellings, _Spelling(utf8.to_bytes)]


def _from_gpt2(token: str) -> bytes:
    """Read a token of a merges.txt, which has one character for each byte."""
    if all(character in _BYTE_BY_CHARACTER for character in token):
        return bytes(_BYTE_BY_CHARACTER[character] for character in token)
    return utf8.to_bytes(token.replace("Ġ", " ").replace("Ċ", "\n"))


def _with_mark(mark: str, meaning: str, token: str) -> bytes:
    return from_visible(token.replace(mark, meaning))


def _rules_while_known(written: WrittenList, spelling: _Spelling, units: Units) -> Job[list[Rule]]:
    """Return the list's rules, up to the first that has a token which is neither a symbol nor made yet."""
    rules: list[Rule] = []
    made: set[bytes] = set()
    for merge in written.merges:
        if merge.has_id:  # `read_list` has left it, as it is not made yet.
            break
        rule = Rule(_form_of(merge.left, spelling, made), _form_of(merge.right, spelling, made))
        if not all(form in made or _is_symbol(form, units) for form in rule):
            break
        rules.append(rule)
        made.add(rule.result)
        if len(rules) % _MERGES_PER_PAUSE == 0:
            yield None
    return rules


def _form_of(token: WrittenToken, spelling: _Spelling, made: set[bytes]) -> bytes:
    assert not isinstance(token, int)  # `read_list` has put bytes in the place of ids.
    data = token if isinstance(token, bytes) else spelling.read(token)
    # A corpus may hold the four characters "</w>" as text, and then the list has made that token.
    if data.endswith(_MARKER) and data not in made:
        return data.removesuffix(_MARKER) + WORD_END
    return data


def _is_symbol(form: bytes, units: Units) -> bool:
    """Return whether this could be a token before any merge. A marker is allowed in any alphabet.

    That is because a marker that is missing, or should not be there, is one of the mistakes to be named.
    """
    data = form.removesuffix(WORD_END)
    if units is Units.BYTES:
        return len(data) <= 1
    return len(utf8.to_text(data)) <= 1


def _why_unknown(written: WrittenList, rules: list[Rule], spelling: _Spelling, units: Units) -> str:
    """Say which token of the merge after these rules does not exist."""
    made = {rule.result for rule in rules}
    merge = written.merges[len(rules)]
    if merge.has_id:
        return written.unmade_id
    form = _form_of(merge.left, spelling, made)
    if form in made or _is_symbol(form, units):
        form = _form_of(merge.right, spelling, made)
    problem = f"{quoted_form(form)} is not a token yet, as no earlier merge makes it."
    if _is_symbol(form, Units.CHARACTERS):
        return (
            f"{problem} It is several bytes. To start from characters, use a preset such as classic or raw."
        )
    advice = "Check its spelling, or add the merge that makes it."
    # What such a replacement joins by accident always holds the text of the merge that it was making.
    if any(token in form for token in made):
        return f"{problem} {advice} {_BLIND_REPLACEMENT}"
    return f"{problem} {advice}"
