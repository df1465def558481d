"""What the program must know about a kind of model before there is a trained one to ask.

Each model's file in `core/models/` describes itself with one `ModelKind`. The settings, the alphabet and the
window read these fields, so that none of them has to ask which model it has.
"""

from dataclasses import dataclass

from bpe_explorer.core.tokens.units import Units


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelKind:
    """The description of one kind of model. Only the first three fields have to be given."""

    name: str  # for `--model`, and in saved projects
    heading: str  # in the window's menus
    summary: str  # one line that says how it works

    # How it is trained.
    has_merges: bool = False  # training joins one pair at each step
    merges_by_score: bool = False  # the pair with the best score wins, and not the most frequent one
    needs_piece_order: bool = False  # training must see which pieces stand next to each other
    has_fixed_size: bool = False  # the vocabulary size in the settings has no effect
    is_baseline: bool = False  # it exists only to be measured against

    # How far it can follow a preset. The first of `units` is used where a preset asks for one not listed.
    units: tuple[Units, ...] = (Units.CHARACTERS, Units.BYTES, Units.BYTE_FALLBACK)
    can_drop_whitespace: bool = False  # its tokens show where words end, so the spaces need no tokens
    needs_cut_text: bool = False  # it makes no sense on a text that is one long piece
    takes_whole_pieces: bool = False  # it never spells a piece in symbols

    # What its alphabet holds.
    unknown_name: str = "<unk>"
    units_without_unknown: tuple[Units, ...] = (Units.BYTES, Units.BYTE_FALLBACK)
    required_characters: str = ""  # they are in the alphabet even if the corpus lacks them
    marks_inner_symbols: bool = False  # it has each symbol twice: `a` starts a word, `##a` is inside one

    @property
    def merges_most_frequent_pair(self) -> bool:
        """Whether counting the pairs inside pieces is all that it takes to find each merge."""
        return self.has_merges and not self.merges_by_score and not self.needs_piece_order

    def __str__(self) -> str:
        return self.name
