"""Builds the Linux bundle into dist/, in an environment of its own. Run it on Debian or Ubuntu."""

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
_GLIBC = r"\bGLIBC_2\.(\d+)"


def freeze(package: Path, scratch: Path) -> Path:
    venv.create(scratch / "venv", with_pip=True, symlinks=True)
    python = scratch / "venv/bin/python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", package, PYINSTALLER], check=True)
    command = [str(python), "-m", "PyInstaller", "--log-level", "WARN", str(HERE / "bpe-explorer.spec")]
    subprocess.run(command, cwd=scratch, check=True)
    return scratch / "dist/BPE-Explorer"


def strip_python(bundle: Path) -> None:
    """One built from source has debugging symbols. Wheels are left alone, as strip can break theirs."""
    libraries = [*bundle.glob("_internal/libpython*"), *bundle.glob("_internal/python3*/lib-dynload/*.so")]
    subprocess.run(["strip", *libraries], check=True)


def glibc_floor(bundle: Path) -> str:
    """The latest version that any of its binaries asks for."""
    binaries = [bundle / "bpe-explorer", *bundle.rglob("*.so"), *bundle.rglob("*.so.*")]
    headers = subprocess.check_output(["objdump", "-p", *binaries], text=True)
    return f"2.{max(map(int, re.findall(_GLIBC, headers)))}"


def pack(bundle: Path) -> None:
    version = subprocess.check_output([bundle / "bpe-explorer", "--version"], text=True).split()[-1]
    facts = {"version": version, "machine": platform.machine(), "glibc": glibc_floor(bundle)}
    (bundle / "README.txt").write_text((HERE / "README.txt").read_text("utf-8").format(**facts), "utf-8")
    (bundle / "_internal/licences").rename(bundle / "licences")
    archive = ROOT / "dist/BPE-Explorer-{version}-linux-{machine}.tar.xz".format(**facts)
    archive.parent.mkdir(exist_ok=True)
    anonymous = ["--owner=0", "--group=0", "--numeric-owner", "--mode=a+rX"]
    subprocess.run(
        ["tar", *anonymous, "-I", "xz -T0", "-cf", archive, "-C", bundle.parent, bundle.name], check=True
    )
    print(f"{archive}: {archive.stat().st_size / 1e6:.0f} MB, for glibc {facts['glibc']} or later")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", nargs="?", type=Path, default=ROOT, help="bundle this, not the checkout")
    package = parser.parse_args().wheel.resolve()
    if missing := [tool for tool in ("dpkg", "objdump", "strip", "xz") if not shutil.which(tool)]:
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
