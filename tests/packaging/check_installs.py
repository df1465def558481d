"""Installs the last commit in each way that docs/install.md gives, by that page's commands, and uses it.

It needs Linux, git, a C compiler, Xvfb, xdotool and ImageMagick; for the bundle, also desktop-file-utils,
xdg-utils, shared-mime-info and gio; and for --system, debootstrap and root.
"""

import argparse
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
import time
import venv
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from installed import ROOT, Installed, check_commands, check_files, check_window

# Each way, with its heading on the page.
WAYS = {"wheel": "A wheel", "git": "From git", "no-compiler": "Without a compiler", "bundle": "The bundle"}
# What the bundle takes from a desktop. There is no Python among them, nor the xcb helpers that it carries.
DESKTOP = "libgl1,libegl1,libglib2.0-0,libdbus-1-3,libfontconfig1,libx11-xcb1,xkb-data,fonts-dejavu-core"
MIME_TYPE = "application/x-bpe-explorer-project"
NOBODY = "65534"


def commands_by_heading(page):
    sections = re.findall(r"^#+ (.*)\n((?:(?!#).*\n)*)", page, re.MULTILINE)
    blocks = {heading: re.findall(r"```sh\n(.*?)```", text, re.DOTALL) for heading, text in sections}
    return {heading: "".join(found) for heading, found in blocks.items() if found}


def install(way, clone, environment_folder):
    venv.create(environment_folder, with_pip=True, symlinks=True)
    path = [str(environment_folder / "bin")] + [os.environ["PATH"]] * (way != "no-compiler")
    environment = {name: value for name, value in os.environ.items() if name not in ("CC", "PYTHONPATH")}
    commands = commands_by_heading((clone / "docs/install.md").read_text())[WAYS[way]]
    done = subprocess.run(
        ["/bin/sh", "-ec", commands],
        cwd=clone,
        env=environment | {"PATH": ":".join(path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def check_sdist(archive, sources):
    with tarfile.open(archive) as sdist:
        held = {Path(*Path(name).parts[1:]) for name in sdist.getnames()}
    expected = {source for source in sources if source.parts[0] not in (".ci", ".gitattributes", ".github")}
    expected.add(Path("PKG-INFO"))
    assert held == expected, f"the sdist lacks {expected - held}, and should not hold {held - expected}"


def check_menu(bundle, home):
    # Without a desktop's name, xdg-mime would ask `file`, which knows nothing of the user's types.
    environment = {"HOME": str(home), "PATH": os.defpath, "XDG_CURRENT_DESKTOP": "GNOME"}

    def said(*command):
        return subprocess.check_output(command, cwd=home, env=environment, text=True).strip()

    entry = home / ".local/share/applications/bpe-explorer.desktop"
    said(bundle / "add-to-menu", "add")
    assert not said("desktop-file-validate", entry)
    assert f'Exec="{bundle}/bpe-explorer" %F' in entry.read_text()
    assert said("xdg-mime", "query", "filetype", "library.bpex") == MIME_TYPE
    assert said("xdg-mime", "query", "default", MIME_TYPE) == entry.name
    said(bundle / "add-to-menu", "remove")
    assert said("xdg-mime", "query", "filetype", "library.bpex") != MIME_TYPE and not entry.exists()


def within(system, program):
    """The same program, run by an ordinary user to whom `system` is all there is."""
    assert not [*system.glob("usr/bin/python*"), *system.glob("usr/lib/*/libxcb-cursor*")]
    os.chown(program.home, int(NOBODY), int(NOBODY))
    program.home.parent.chmod(0o755)
    executable, home = ("/" / path.relative_to(system) for path in (program.command[0], program.home))
    entering = [shutil.which("unshare"), "--mount-proc", "--root", system, "--wd", home]
    return replace(
        program,
        command=[*entering, "--setuid", NOBODY, "--setgid", NOBODY, executable],
        environment=program.environment | {"HOME": str(home)},
    )


def check(way, scratch, options):
    clone, environment_folder, home = scratch / "clone", scratch / "venv", scratch / "home"
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    listing = subprocess.check_output(["git", "ls-files", "-z"], cwd=clone, text=True)
    sources = [Path(name) for name in listing.split("\0")[:-1]]
    install(way, clone, environment_folder)
    for built in clone.glob("dist/*"):
        shutil.copy(built, options.output)

    home.mkdir()
    environment = {"HOME": str(home), "PATH": "/nowhere", "DISPLAY": options.display, "LANG": "C.UTF-8"}
    if way == "wheel":
        check_sdist(next(clone.glob("dist/*.tar.gz")), sources)
    if way == "bundle":
        (downloads := scratch / "Téléchargements (1)").mkdir()
        subprocess.run(["tar", "-xf", next(clone.glob("dist/*.tar.xz")), "-C", downloads], check=True)
        shutil.rmtree(environment_folder)
        bundle = downloads / "BPE-Explorer"
        program = Installed([bundle / "bpe-explorer"], home, bundle / "_internal/bpe_explorer", environment)
        program = within(options.system, program) if options.system else program
    else:
        package = next(environment_folder.glob("lib/*/site-packages/bpe_explorer"))
        program = Installed([environment_folder / "bin/bpe-explorer"], home, package, environment)
        assert not (package.parent / "ziglang").exists(), "zig is for the build only"
    shutil.rmtree(clone)

    check_files(program.package, sources)
    check_commands(program)
    for file in ("corpus.txt.gz", "library.bpex"):
        loaded = check_window(program, file, options.output / f"{way}.png")
        assert any(path.name.startswith("merge_loop.") for path in loaded), "the kernels are not compiled"
    if way == "bundle":
        carried = [path for path in loaded if re.search("python|Qt6|xcb-cursor", path.name)]
        assert carried and all(bundle in path.parents for path in carried), carried
        assert "LESSER GENERAL" in next(bundle.glob("licences/PySide6*/LGPL-3")).read_text()
        check_menu(bundle, home)


@contextmanager
def screen(display):
    command = ["Xvfb", display, "-screen", "0", "1440x900x24", "-noreset", "-displayfd", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout.readline(), f"Xvfb did not start on {display}"
            yield
        finally:
            server.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("ways", nargs="*", metavar="WAY", help=f"of {', '.join(WAYS)}; all by default")
    add("--output", type=Path, default=ROOT / "dist", help="for what is built, and pictures of the windows")
    add("--system", type=Path, help="run the bundle in this minimal Debian, which is made if it is not there")
    add("--display", default=":21", help="a free one, for Xvfb")
    options = parser.parse_args()
    if unknown := set(options.ways) - set(WAYS):
        parser.error(f"no such way: {', '.join(unknown)}")
    options.output.mkdir(parents=True, exist_ok=True)
    options.system = options.system and options.system.resolve()
    if options.system and not options.system.exists():
        making = ["debootstrap", "--variant=minbase", f"--include={DESKTOP}", "bookworm", options.system]
        subprocess.run(making, stdout=subprocess.DEVNULL, check=True)
    with screen(options.display):
        for way in options.ways or WAYS:
            start = time.monotonic()
            parent = options.system / "tmp" if options.system and way == "bundle" else None
            with tempfile.TemporaryDirectory(dir=parent) as scratch:
                check(way, Path(scratch), options)
            print(f"{way}: passed in {time.monotonic() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main()
