"""Names what Qt needs from a Linux system before Qt is loaded, as Qt itself would only abort."""

import ctypes
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

INSTALLERS = ("apt install", "dnf install", "pacman -S")
# A library's package for each of the installers.
PACKAGES = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd-glx", "libglvnd"),
    "libX11.so.6": ("libx11-6", "libX11", "libx11"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb", "libx11"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig"),
    "libfreetype.so.6": ("libfreetype6", "freetype", "freetype2"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libgthread-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil", "xcb-util-renderutil"),
    "libxcb-util.so.1": ("libxcb-util1", "xcb-util", "xcb-util"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon", "libxkbcommon"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
}
# Programs that can show a message without Qt, each with the arguments that go before it.
MESSENGERS = (
    ("zenity", "--error", "--no-markup", "--title", "BPE Explorer", "--text"),
    ("kdialog", "--title", "BPE Explorer", "--error"),
    ("notify-send", "BPE Explorer"),
    ("xmessage", "-center"),
)


def what_is_missing() -> str | None:
    if sys.platform != "linux":
        return None
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    if not platform and not _has_display():
        return "There is no display to open the window on (DISPLAY is not set). For the commands, see --help."
    spec = importlib.util.find_spec("PySide6")
    if spec is None or spec.origin is None:
        return "PySide6 is not installed. Install it with: pip install PySide6-Essentials"
    qt = Path(spec.origin).parent / "Qt"
    needed = [qt / "lib/libQt6Widgets.so.6"]
    if platform == "xcb" or not (platform or os.environ.get("WAYLAND_DISPLAY")):
        needed.append(qt / "plugins/platforms/libqxcb.so")
    missing = sorted({name for library in needed if library.exists() for name in missing_libraries(library)})
    return advice(missing) if missing else None


def missing_libraries(library: Path) -> list[str]:
    try:
        ctypes.CDLL(str(library))
    except OSError as error:
        # The loader stops at the first that is missing; ldd lists them all.
        return re.findall(r"(\S+) => not found", _ldd(library)) or [str(error).partition(":")[0]]
    return []


def _ldd(library: Path) -> str:
    if not shutil.which("ldd"):
        return ""
    # A bundle carries some libraries itself, in this folder.
    carried = {"LD_LIBRARY_PATH": sys._MEIPASS} if hasattr(sys, "_MEIPASS") else {}
    return subprocess.run(
        ["ldd", library], env=os.environ | carried, capture_output=True, text=True, check=False
    ).stdout


def advice(missing: list[str]) -> str:
    problem = f"The window needs system libraries that are missing: {', '.join(missing)}."
    for column, installer in enumerate(INSTALLERS):
        if shutil.which(installer.split()[0]):
            return f"{problem} Install them with: sudo {installer} {' '.join(_packages(missing, column))}"
    return f"{problem} Install them with your system's package manager."


def show_on_desktop(problem: str) -> None:
    """For someone who double-clicked, and has no terminal to read it in."""
    messenger = next((each for each in MESSENGERS if shutil.which(each[0])), None)
    if messenger and _has_display():
        # Not waited for, and holding none of our pipes: a script that started us must not hang.
        nothing = subprocess.DEVNULL
        subprocess.Popen([*messenger, problem], stdin=nothing, stdout=nothing, stderr=nothing)


def _has_display() -> bool:
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def _packages(libraries: Iterable[str], column: int) -> list[str]:
    def by_convention(library: str) -> tuple[str, str, str]:
        family = "libxcb" if library.startswith("libxcb") else library.partition(".so")[0]
        return library.lower().replace(".so.", ""), family, family.lower()

    return sorted({(PACKAGES.get(library) or by_convention(library))[column] for library in libraries})


if __name__ == "__main__":
    sys.exit(what_is_missing())
