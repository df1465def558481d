"""The launcher: it installs the checkout into its own `.venv`, then runs it. It needs Python 3.11 or later.

python packaging/run.py [ARGUMENTS]          opens the window, or runs a command
python packaging/run.py --test [ARGUMENTS]   runs pytest on all cores; `-n 0` keeps it in one process
python packaging/run.py --install EXTRA      adds the packages of an extra in pyproject.toml, such as `lint`

Each finished install leaves a stamp, a file in `.venv` that says what was installed. While the stamp still
matches the checkout, that install is skipped.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
KERNELS = ROOT / "bpe_explorer/core/kernels"
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
PROGRAM_STAMP = ENVIRONMENT / "installed-program"
# There is one worker for each core, and a worker that runs out of tests takes some from another.
ON_ALL_CORES = ["--numprocesses", "logical", "--dist", "worksteal"]
MISSING_LIBRARY_STATUS = 2
BUILD_SCRIPTS = ("build_hook.py", "compilers.py", "kernel_sources.py", "zig_build.py")
BUILD_MESSAGE = "BPE Explorer: "  # This starts each line that build_hook.py prints for the user.
# How pip's line starts when it begins a step, and what we say then.
PIP_STEPS = {
    "Obtaining ": "Downloading the build tools.",
    "Collecting ": "Downloading the packages.",
    "Installing collected packages": "Unpacking the packages.",
}
PIP_LOG = ENVIRONMENT / "pip.log"
LINES_SHOWN_OF_A_FAILURE = 25


def program_fingerprint() -> str:
    """Return a hash of all that the install depends on, so that a pull or a new compiler takes effect."""
    sources = [ROOT / "pyproject.toml"]
    sources += [ROOT / "packaging" / name for name in BUILD_SCRIPTS]
    sources += sorted([*KERNELS.glob("*.py"), *KERNELS.glob("*.pxd")])
    has_compiler = shutil.which("cc") is not None
    has_headers = Path(sysconfig.get_path("include"), "Python.h").exists()
    digest = hashlib.sha256(f"{ROOT} {has_compiler} {has_headers}".encode())
    for source in sources:
        digest.update(source.read_bytes())
    return digest.hexdigest()


def stamp_matches(stamp: Path, expected: str) -> bool:
    return stamp.exists() and stamp.read_text("utf-8") == expected


def create_environment() -> None:
    """Make an empty `.venv`, in place of whatever is there."""
    try:
        venv.create(ENVIRONMENT, with_pip=True, clear=True, symlinks=sys.platform != "win32")
    except (subprocess.CalledProcessError, SystemExit):
        shutil.rmtree(ENVIRONMENT, ignore_errors=True)
        sys.exit("This Python cannot make an environment. On Debian or Ubuntu: sudo apt install python3-venv")


def say(message: str) -> None:
    """Print a line to stderr, as stdout is the command's."""
    print(message, file=sys.stderr, flush=True)


def step_begun_by(line: str) -> str | None:
    """Return what to tell the user, if this line of pip's output begins a step of the install."""
    if line.lstrip().startswith(BUILD_MESSAGE):
        return line.strip().removeprefix(BUILD_MESSAGE)
    for start, step in PIP_STEPS.items():
        if line.startswith(start):
            return step
    return None


def pip_install(arguments: list[str]) -> None:
    """Run `pip install` in `.venv`, name its steps, and exit if it fails. All its output goes to a log."""
    # Only with --verbose does pip pass on what the build prints.
    command = [str(PYTHON), "-m", "pip", "install", "--verbose", *arguments]
    lines = []
    steps_told = set()
    with subprocess.Popen(
        command,
        cwd=ROOT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as pip:
        assert pip.stdout is not None
        for line in pip.stdout:
            lines.append(line)
            step = step_begun_by(line)
            if step is not None and step not in steps_told:
                steps_told.add(step)
                say(f"  {step}")
    PIP_LOG.write_text("".join(lines), "utf-8")
    if pip.returncode != 0:
        say("".join(lines[-LINES_SHOWN_OF_A_FAILURE:]))
        sys.exit(f"The install failed. The end of pip's output is above, and all of it is in {PIP_LOG}.")


def install_program() -> None:
    """Install the program and compile its kernels, unless that is done already."""
    fingerprint = program_fingerprint()
    if PYTHON.exists() and stamp_matches(PROGRAM_STAMP, fingerprint):
        return
    say(f"Installing into {ENVIRONMENT}. This happens once, and can take a few minutes.")
    # An environment in which no install ever finished may be half made.
    if not PYTHON.exists() or not PROGRAM_STAMP.exists():
        say("  Making the environment.")
        create_environment()
    pip_install(["--editable", "."])
    PROGRAM_STAMP.write_text(fingerprint, "utf-8")
    if (KERNELS / "not_compiled.txt").exists():
        say(f"To reinstall, delete {ENVIRONMENT} and run this command again.")


def install_extra(extra: str) -> None:
    """Install an extra's packages by their names, since `pip install .[extra]` would compile the kernels."""
    import tomllib  # Python 3.10 lacks it, and must get as far as the message in `main`.

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    if extra not in extras:
        sys.exit(f"There is no extra named {extra}. Choose one of: {', '.join(extras)}.")
    # The program's own requirements are named too, so that pip picks versions that suit both.
    requirements = project["dependencies"] + extras[extra]
    listing = "\n".join(requirements)
    stamp = ENVIRONMENT / f"installed-{extra}"
    if stamp_matches(stamp, listing):
        return
    say(f"Installing the {extra} packages into {ENVIRONMENT}, once.")
    # Compiling all their modules would take most of the time, and few of those are ever imported.
    pip_install(["--no-compile", *requirements])
    stamp.write_text(listing, "utf-8")


def run_module(module: str, arguments: list[str]) -> int:
    """Run `python -m module` in `.venv`. Except on Windows, it replaces this process and gets its signals."""
    command = [str(PYTHON), "-m", module, *arguments]
    if sys.platform != "win32":
        os.execv(PYTHON, command)
    # The program hears Ctrl+C too, and must be left to tidy up.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


def pytest_arguments(arguments: list[str]) -> list[str]:
    """Add the options that use all cores, unless the user names a test, as in `test_file.py::test_name`."""
    if any("::" in argument for argument in arguments):
        return arguments
    # The user's options come last, so that a `-n` among them wins.
    return ON_ALL_CORES + arguments


def run_tests(arguments: list[str]) -> int:
    """Run pytest, after a check that names any system library that Qt needs and cannot find."""
    install_extra("test")
    os.chdir(ROOT)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    # The test packages come without bytecode, and each of hundreds of processes would compile them again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if subprocess.call([str(PYTHON), "-m", "bpe_explorer.ui.system_check"]) != 0:
        return MISSING_LIBRARY_STATUS
    return run_module("pytest", pytest_arguments(arguments))


def main(arguments: list[str]) -> int:
    """Install what is missing, do what the arguments ask, and return the exit status."""
    if sys.version_info < (3, 11):  # noqa: UP036 (this file is run before anything checks the version)
        sys.exit(f"BPE Explorer needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    install_program()
    if arguments[:1] == ["--test"]:
        return run_tests(arguments[1:])
    if arguments[:1] == ["--install"]:
        for extra in arguments[1:]:
            install_extra(extra)
        return 0
    return run_module("bpe_explorer", arguments)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
