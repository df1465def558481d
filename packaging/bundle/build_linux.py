"""This script builds the Linux bundle: an archive of a folder that runs without an installed Python.

It installs the package and PyInstaller in a scratch environment, and follows bpe-explorer.spec.
"""

import argparse
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PYINSTALLER = "pyinstaller>=6.22,<7"
DESCRIPTION = "Builds the Linux bundle into dist/, in an environment of its own. Run it on Debian or Ubuntu."
_NEEDED_TOOLS = ("dpkg", "objdump", "strip", "xz")
_GLIBC_MINOR_VERSION = re.compile(r"\bGLIBC_2\.(\d+)")
_MEGABYTE = 1e6


def freeze(package: Path, scratch: Path) -> Path:
    """Have PyInstaller make the bundle's folder from a wheel or a checkout, and return that folder."""
    venv.create(scratch / "venv", with_pip=True, symlinks=True)
    python = scratch / "venv/bin/python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", package, PYINSTALLER], check=True)
    command = [str(python), "-m", "PyInstaller", "--log-level", "WARN", str(HERE / "bpe-explorer.spec")]
    subprocess.run(command, cwd=scratch, check=True)
    return scratch / "dist/BPE-Explorer"


def strip_python(bundle: Path) -> None:
    """Take out the debugging symbols that a Python built from source has.

    The libraries from wheels are left alone, as `strip` can break them.
    """
    libraries = [*bundle.glob("_internal/libpython*"), *bundle.glob("_internal/python3*/lib-dynload/*.so")]
    subprocess.run(["strip", *libraries], check=True)


def glibc_floor(bundle: Path) -> str:
    """Return the oldest glibc that can run the bundle, which is the latest that any binary asks for."""
    binaries = [bundle / "bpe-explorer", *bundle.rglob("*.so"), *bundle.rglob("*.so.*")]
    headers = subprocess.check_output(["objdump", "-p", *binaries], text=True)
    minor_versions = [int(minor) for minor in _GLIBC_MINOR_VERSION.findall(headers)]
    return f"2.{max(minor_versions)}"


def pack(bundle: Path) -> None:
    """Put the README and the licences at the top of the bundle's folder, and archive it in dist/."""
    name_and_version = subprocess.check_output([bundle / "bpe-explorer", "--version"], text=True)
    version = name_and_version.split()[-1]
    machine = platform.machine()
    glibc = glibc_floor(bundle)
    readme = (HERE / "README.txt").read_text("utf-8").format(version=version, machine=machine, glibc=glibc)
    (bundle / "README.txt").write_text(readme, "utf-8")
    (bundle / "_internal/licences").rename(bundle / "licences")

    archive = ROOT / f"dist/BPE-Explorer-{version}-linux-{machine}.tar.xz"
    archive.parent.mkdir(exist_ok=True)
    anonymous = ["--owner=0", "--group=0", "--numeric-owner", "--mode=a+rX"]
    xz_on_all_cores = ["-I", "xz -T0"]
    subprocess.run(
        ["tar", *anonymous, *xz_on_all_cores, "-cf", archive, "-C", bundle.parent, bundle.name], check=True
    )
    print(f"{archive}: {archive.stat().st_size / _MEGABYTE:.0f} MB, for glibc {glibc} or later")


def main() -> None:
    """Check for the tools that the build needs, and build in a scratch folder."""
    parser = argparse.ArgumentParser(description=DESCRIPTION)
    parser.add_argument("wheel", nargs="?", type=Path, default=ROOT, help="bundle this, not the checkout")
    package = parser.parse_args().wheel.resolve()
    missing = [tool for tool in _NEEDED_TOOLS if not shutil.which(tool)]
    if missing:
        sys.exit(f"This needs {', '.join(missing)}. On Debian or Ubuntu: sudo apt install binutils xz-utils")
    with tempfile.TemporaryDirectory() as scratch:
        try:
            bundle = freeze(package, Path(scratch))
            strip_python(bundle)
            pack(bundle)
        except subprocess.CalledProcessError:
            sys.exit("The build failed; the message is above.")


if __name__ == "__main__":
    main()
