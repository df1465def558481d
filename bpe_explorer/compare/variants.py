"""This file makes each kind of row, with the name that it has in the window and in the command.

A row is one way to cut a text in a comparison. A tokenizer at step k uses only its first k merges.
"""

from bpe_explorer.compare.dropout import DropoutRow
from bpe_explorer.compare.dynamic import DynamicRow
from bpe_explorer.compare.next_byte import NextByteModel
from bpe_explorer.compare.patches import EntropyPatches, FixedPatches, SpacePatches
from bpe_explorer.compare.rows import Row, TokenizerRow
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted


def tokenizer_row(title: str, tokenizer: Tokenizer, step: int) -> TokenizerRow:
    """Return the row of a tokenizer as it is."""
    return TokenizerRow(_title_with_step(title, tokenizer, step), tokenizer, step)


def dropout_row(title: str, tokenizer: Tokenizer, step: int, chance: float, seed: int) -> Row:
    """Return the row of a BPE tokenizer that skips each merge by this chance."""
    name = f"{_title_with_step(title, tokenizer, step)}, dropout {chance:g}, seed {seed}"
    return DropoutRow(name, tokenizer, step, chance=chance, seed=seed)


def dynamic_row(title: str, tokenizer: Tokenizer, step: int, merges: int) -> Row:
    """Return the row of a tokenizer that learns this many more merges from the text that it cuts."""
    name = f"{_title_with_step(title, tokenizer, step)} + {counted(merges, 'dynamic merge')}"
    return DynamicRow(name, tokenizer, step, merges=merges)


def fixed_patches(size: int) -> Row:
    """Return the row that cuts every `size` bytes."""
    return FixedPatches(f"Patches of {counted(size, 'byte')}", size)


def space_patches() -> Row:
    """Return the row that cuts after each run of whitespace."""
    return SpacePatches("Patches at spaces")


def entropy_patches(model: NextByteModel, threshold: float) -> Row:
    """Return the row that cuts before each byte that the model finds hard to guess."""
    name = f"Patches by entropy over {threshold:g} bits, order {model.order}"
    return EntropyPatches(name, model, threshold)


def _title_with_step(title: str, tokenizer: Tokenizer, step: int) -> str:
    if step == tokenizer.last_step:
        return title
    return f"{title} at step {step:,}"
