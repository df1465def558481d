"""Runs first in each program of the bundle, and hides the bundle's libraries from the programs it starts.

A browser, say, would otherwise load them in place of its own.
"""

import os
import sys

if sys.platform == "linux":
    os.environ.pop("LD_LIBRARY_PATH", None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original
# A program of the bundle that this one starts must then set the path up again.
os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"
