"""The Python library, which users import as `bpe_explorer`.

It runs the same jobs as the commands and the window do. Its names, methods and arguments are public, and
must stay as they are when the rest of the program changes.
"""

from bpe_explorer.api.auditing import Audit
from bpe_explorer.api.checking import Check
from bpe_explorer.api.diffing import Diff
from bpe_explorer.api.lengths import Lengths
from bpe_explorer.api.making import load, train
from bpe_explorer.api.records import Boundary, Merge, PlacedToken, Token
from bpe_explorer.api.results import Explanation, Split, Step
from bpe_explorer.api.tokenizer import Tokenizer

__all__ = [
    "Audit",
    "Boundary",
    "Check",
    "Diff",
    "Explanation",
    "Lengths",
    "Merge",
    "PlacedToken",
    "Split",
    "Step",
    "Token",
    "Tokenizer",
    "load",
    "train",
]
