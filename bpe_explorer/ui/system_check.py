"""Names what Qt needs from a Linux system and cannot find, with the command that installs it.

This runs before Qt is imported, as Qt itself would only abort. The launcher also runs it as a script.
"""

import ctypes
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Packages(NamedTuple):
    """The name of the package that holds a library, for each package manager."""

    apt: str
    dnf: str
    pacman: str


PACKAGES = {
    "libEGL.so.1": Packages("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL.so.1": Packages("libgl1", "libglvnd-glx", "libglvnd"),
    "libX11.so.6": Packages("libx11-6", "libX11", "libx11"),
    "libX11-xcb.so.1": Packages("libx11-xcb1", "libX11-xcb", "libx11"),
    "libdbus-1.so.3": Packages("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig.so.1": Packages("libfontconfig1", "fontconfig", "fontconfig"),
    "libfreetype.so.6": Packages("libfreetype6", "freetype", "freetype2"),
    "libglib-2.0.so.0": Packages("libglib2.0-0", "glib2", "glib2"),
    "libgthread-2.0.so.0": Packages("libglib2.0-0", "glib2", "glib2"),
    "libxcb-cursor.so.0": Packages("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": Packages("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-image.so.0": Packages("libxcb-image0", "xcb-util-image", "xcb-util-image"),
    "libxcb-keysyms.so.1": Packages("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-render-util.so.0": Packages("libxcb-render-util0", "xcb-util-renderutil", "xcb-util-renderutil"),
    "libxcb-util.so.1": Packages("libxcb-util1", "xcb-util", "xcb-util"),
    "libxkbcommon.so.0": Packages("libxkbcommon0", "libxkbcommon", "libxkbcommon"),
    "libxkbcommon-x11.so.0": Packages("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
}
# These programs can show a message without Qt. Each has the arguments that go before the message.
MESSENGERS = {
    "zenity": ["--error", "--no-markup", "--title", "BPE Explorer", "--text"],
    "kdialog": ["--title", "BPE Explorer", "--error"],
    "notify-send": ["BPE Explorer"],
    "xmessage": ["-center"],
}


def what_is_missing() -> str | None:
    """Return a message that says why the window cannot open, or None if it can."""
    if sys.platform != "linux":
        return None
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    if not platform and not _has_display():
        return "There is no display to open the window on (DISPLAY is not set). For the commands, see --help."
    pyside = importlib.util.find_spec("PySide6")
    if pyside is None or pyside.origin is None:
        return "PySide6 is not installed. Install it with: pip install PySide6-Essentials"

    qt_folder = Path(pyside.origin).parent / "Qt"
    qt_libraries = [qt_folder / "lib/libQt6Widgets.so.6"]
    uses_x11 = platform == "xcb" or (not platform and not os.environ.get("WAYLAND_DISPLAY"))
    if uses_x11:
        qt_libraries.append(qt_folder / "plugins/platforms/libqxcb.so")
    missing: set[str] = set()
    for library in qt_libraries:
        if library.exists():
            missing.update(missing_libraries(library))
    return advice(sorted(missing)) if missing else None


def missing_libraries(library: Path) -> list[str]:
    """Try to load a library, and return the names of those that it needs and that are not installed."""
    try:
        ctypes.CDLL(str(library))
    except OSError as error:
        # The loader's error names only the first that is missing, whereas ldd lists them all.
        first_missing, _, _ = str(error).partition(":")
        return re.findall(r"(\S+) => not found", _output_of_ldd(library)) or [first_missing]
    return []


def advice(missing: list[str]) -> str:
    """Return a message that names these libraries, and says how to install them on this system."""
    problem = f"The window needs system libraries that are missing: {', '.join(missing)}."
    packages = [_packages_of(library) for library in missing]
    if shutil.which("apt"):
        command = "apt install"
        names = {each.apt for each in packages}
    elif shutil.which("dnf"):
        command = "dnf install"
        names = {each.dnf for each in packages}
    elif shutil.which("pacman"):
        command = "pacman -S"
        names = {each.pacman for each in packages}
    else:
        return f"{problem} Install them with your system's package manager."
    return f"{problem} Install them with: sudo {command} {' '.join(sorted(names))}"


def show_on_desktop(problem: str) -> None:
    """Show the message in a box, for someone who double-clicked and has no terminal to read it in."""
    if not _has_display():
        return
    for program, arguments in MESSENGERS.items():
        if shutil.which(program):
            # It is not waited for, and holds none of our pipes, so a script that started us cannot hang.
            nothing = subprocess.DEVNULL
            subprocess.Popen([program, *arguments, problem], stdin=nothing, stdout=nothing, stderr=nothing)
            return


def _has_display() -> bool:
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def _output_of_ldd(library: Path) -> str:
    if not shutil.which("ldd"):
        return ""
    environment = dict(os.environ)
    if hasattr(sys, "_MEIPASS"):  # A PyInstaller bundle carries some libraries itself, in this folder.
        environment["LD_LIBRARY_PATH"] = sys._MEIPASS
    return subprocess.run(
        ["ldd", library], env=environment, capture_output=True, text=True, check=False
    ).stdout


def _packages_of(library: str) -> Packages:
    """Look the library up, or else go by the convention: on Debian, libxcb-shape.so.0 is libxcb-shape0."""
    if library in PACKAGES:
        return PACKAGES[library]
    name, _, _ = library.partition(".so")
    family = "libxcb" if name.startswith("libxcb") else name
    return Packages(apt=library.lower().replace(".so.", ""), dnf=family, pacman=family.lower())


if __name__ == "__main__":
    sys.exit(what_is_missing())
