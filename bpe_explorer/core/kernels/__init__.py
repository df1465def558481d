"""The hot loops: typed Python that Cython compiles at install time, and that also runs as it is.

Kernels take memoryviews, not numpy arrays: interpreted, a memoryview yields Python integers,
where an array would yield fixed-width ones that overflow.
"""

import os
import sys
from importlib.machinery import FileFinder, SourceFileLoader

if os.environ.get("BPE_EXPLORER_INTERPRETED"):
    sys.path_importer_cache[__path__[0]] = FileFinder(__path__[0], (SourceFileLoader, [".py"]))
