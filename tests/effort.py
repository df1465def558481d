"""How many inputs the tests try.

Every test and every assertion always runs. With BPE_EXPLORER_SOAK set, as `.ci/run` does, those that draw
random inputs or sweep a range try many more.
"""

import os

from bpe_explorer.core.kernels.scanner import COMPILED

_IS_SOAK = "BPE_EXPLORER_SOAK" in os.environ
THOROUGH = _IS_SOAK and COMPILED  # Interpreted kernels would take hours.
EXAMPLES = int(os.environ.get("BPE_EXPLORER_EXAMPLES", 120 if _IS_SOAK else 20))
