"""This file runs first in each program of the bundle, the folder that runs without an installed Python.

PyInstaller points LD_LIBRARY_PATH at the bundle's libraries, and keeps the user's own value in
LD_LIBRARY_PATH_ORIG. That value is put back here. Otherwise a program that ours starts, such as a browser,
would load the bundle's libraries in place of its own.
"""

import os
import sys

if sys.platform == "linux":
    os.environ.pop("LD_LIBRARY_PATH", None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original
# A program of the bundle that this one starts must then set the path up again.
os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"
