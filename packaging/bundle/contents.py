"""Drops from the bundle what nothing uses, and what must come from the desktop."""

import re
import subprocess
import sys
from pathlib import Path

Entry = tuple[str, str, str]  # PyInstaller's: the place in the bundle, the source, and the kind

UNUSED_MODULES = [
    *("Cython", "cython", "pyximport", "setuptools", "pkg_resources"),  # the kernels are compiled
    *("PySide6.QtNetwork", "PySide6.QtTest", "PySide6.QtUiTools", "pyqtgraph.examples", "pyqtgraph.opengl"),
    *("hf_xet", "huggingface_hub.cli", "huggingface_hub.inference"),  # a download is plain HTTP
    *("curses", "tkinter"),
    "pyarrow",  # as large as all the rest
    "readline",  # under the GPL
]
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


def wanted(entries: list[Entry]) -> list[Entry]:
    entries = [entry for entry in entries if _is_used(Path(entry[0]).as_posix())]
    return _without_spare_libraries(entries) if sys.platform == "linux" else entries


def _is_used(place: str) -> bool:
    if place.startswith("PySide6/") and "/plugins/" in place:
        return bool(QT_PLUGINS.match(place.partition("/plugins/")[2]))
    return not UNUSED_FILES.match(place)


def _without_spare_libraries(entries: list[Entry]) -> list[Entry]:
    """Keeps those that Python, a module or a plugin links to, unless the desktop has them."""
    binaries = {Path(place).name: source for place, source, kind in entries if kind == "BINARY"}
    waiting = [
        source
        for place, source, kind in entries
        if kind == "EXTENSION"
        or (kind == "BINARY" and re.search(r"/plugins/|^libpython|\.(abi3|cpython.*)\.so$", place))
    ]
    kept = set(waiting)
    while waiting:
        for name in _linked_by(user := waiting.pop()):
            if FROM_THE_DESKTOP.match(name):
                continue
            if name not in binaries:
                sys.exit(f"{Path(user).name} needs {name}. Install it, so that the bundle can carry it.")
            if binaries[name] not in kept:
                kept.add(binaries[name])
                waiting.append(binaries[name])
    spare = {name for name, source in binaries.items() if source not in kept}
    return [entry for entry in entries if Path(entry[0]).name not in spare]


def _linked_by(library: str) -> list[str]:
    return re.findall(r"NEEDED\s+(\S+)", subprocess.check_output(["objdump", "-p", library], text=True))
