"""This file drops from the bundle what nothing uses, and what must come from the user's desktop.

The bundle is the folder that runs without an installed Python. bpe-explorer.spec passes the files that
PyInstaller found through `wanted`.
"""

import re
import subprocess
import sys
from pathlib import Path

# PyInstaller describes a file by its place in the bundle, its source, and its kind. The kind is "BINARY"
# for a shared library, "EXTENSION" for a compiled Python module, and "DATA" for most others.
Entry = tuple[str, str, str]

UNUSED_MODULES = [
    # The kernels are already compiled.
    "Cython",
    "cython",
    "pyximport",
    "setuptools",
    "pkg_resources",
    # The window does not use these parts of its libraries.
    "PySide6.QtNetwork",
    "PySide6.QtTest",
    "PySide6.QtUiTools",
    "pyqtgraph.examples",
    "pyqtgraph.opengl",
    # A download is plain HTTP.
    "hf_xet",
    "huggingface_hub.cli",
    "huggingface_hub.inference",
    # Qt is the only user interface.
    "curses",
    "tkinter",
    "pyarrow",  # It is as large as all the rest.
    "readline",  # It is under the GPL.
]
# These are the only plugins of Qt that are kept.
QT_PLUGINS = re.compile(
    r"platforms/(lib)?q(xcb|wayland.*|windows|cocoa|offscreen)\."
    r"|(imageformats|iconengines)/(lib)?qsvg"
    r"|platforminputcontexts/lib(compose|ibus)"
    r"|platformthemes/libqxdgdesktopportal"
    r"|wayland-(decoration-client/|shell-integration/libxdg-shell)"
)
UNUSED_FILES = re.compile(r"PySide6/(Qt/)?translations/|PySide6/opengl32sw")
# Every Linux desktop has these, and its drivers, fonts and themes work only with its own.
FROM_THE_DESKTOP = re.compile(
    r"ld-linux|lib(c|m|dl|rt|util|pthread|gcc_s|stdc\+\+|z|zstd|expat|EGL|GL|X11|X11-xcb|xcb|wayland-\w+"
    r"|fontconfig|freetype|dbus-1|glib-2\.0|gthread-2\.0)\.so"
)
# These are loaded while the program runs, so they are needed even if no library links to them.
_PYTHON_MODULE_OR_PLUGIN = re.compile(r"/plugins/|^libpython|\.(abi3|cpython.*)\.so$")


def wanted(entries: list[Entry]) -> list[Entry]:
    """Return the entries that belong in the bundle."""
    used = [(place, source, kind) for place, source, kind in entries if _is_used(Path(place).as_posix())]
    if sys.platform == "linux":
        return _without_spare_libraries(used)
    return used


def _is_used(place: str) -> bool:
    if place.startswith("PySide6/") and "/plugins/" in place:
        _, _, plugin = place.partition("/plugins/")
        return bool(QT_PLUGINS.match(plugin))
    return not UNUSED_FILES.match(place)


def _without_spare_libraries(entries: list[Entry]) -> list[Entry]:
    """Keep only the libraries that Python, a module or a plugin links to, and that the desktop lacks."""
    source_by_name = {}
    loaded_directly = []
    for place, source, kind in entries:
        if kind == "BINARY":
            source_by_name[Path(place).name] = source
        if kind == "EXTENSION" or (kind == "BINARY" and _PYTHON_MODULE_OR_PLUGIN.search(place)):
            loaded_directly.append(source)

    needed = _with_all_they_link_to(loaded_directly, source_by_name)
    spare_names = {name for name, source in source_by_name.items() if source not in needed}
    return [(place, source, kind) for place, source, kind in entries if Path(place).name not in spare_names]


def _with_all_they_link_to(sources: list[str], source_by_name: dict[str, str]) -> set[str]:
    """Follow the links from these binaries, and return them with every library that is reached."""
    reached = set(sources)
    waiting = list(sources)
    while waiting:
        binary = waiting.pop()
        for name in _linked_by(binary):
            if FROM_THE_DESKTOP.match(name):
                continue
            if name not in source_by_name:
                sys.exit(f"{Path(binary).name} needs {name}. Install it, so that the bundle can carry it.")
            library = source_by_name[name]
            if library not in reached:
                reached.add(library)
                waiting.append(library)
    return reached


def _linked_by(binary: str) -> list[str]:
    """Return the file names of the libraries that a binary links to, such as "libz.so.1"."""
    headers = subprocess.check_output(["objdump", "-p", binary], text=True)
    return re.findall(r"NEEDED\s+(\S+)", headers)
