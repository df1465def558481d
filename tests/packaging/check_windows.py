"""Runs the program for Windows under Wine, on Debian or Ubuntu for x86-64. It needs micromamba.

python3 tests/packaging/check_windows.py                   everything
python3 tests/packaging/check_windows.py results wheel     only these checks
python3 tests/packaging/check_windows.py tests --only tests/cli
"""

import argparse
import json
import shutil
import subprocess
import sys
import time
from collections import Counter
from functools import cache
from pathlib import Path
from threading import Thread
from xml.etree import ElementTree

from installed import Installed, check_commands
from wine import PYPROJECT, ROOT, Wine, windows_path

HANG_SECONDS = 600  # for one test
PYINSTALLER = "pyinstaller>=6.22,<7"
SAMPLES = ROOT / "resources/samples"
TRAININGS = {
    "gpt4o": [],
    "classic": ["--preset", "classic"],
    "superbpe": ["--super-from", "600"],
    "wordpiece": ["--model", "wordpiece"],
    "unigram": ["--model", "unigram"],
}
# zig.exe does not run under Wine 8, so the wheel's build is handed the kernels that zig built on Linux.
BUILT_KERNELS = """

def compile_kernels(*_):
    return sorted(Path({folder!r}).glob("*.pyd"))
"""


def check_tests(wine, options):
    """Run pytest on each folder of tests in turn, so that a crash or a hang costs only that folder."""
    folders = sorted({path.parent for path in ROOT.glob("tests/*/test_*.py")})
    every_part = [path.relative_to(ROOT).as_posix() for path in [*folders, *ROOT.glob("tests/test_*.py")]]
    is_compiled = "from bpe_explorer.core.kernels.scanner import COMPILED; assert COMPILED"
    wine.output_of(wine.python, "-c", is_compiled, cwd=wine.checkout)
    counts = Counter()
    for part in options.only or every_part:
        print(f"\n{part}", flush=True)
        counts += run_pytest(wine, part)
    outcomes = ("passed", "failed", "skipped", "xfailed")
    print("\nUnder Wine:", ", ".join(f"{counts[outcome]} {outcome}" for outcome in outcomes))
    return counts["passed"] > 0 and counts["failed"] == 0


def run_pytest(wine, part):
    report = wine.folder / "report.xml"
    report.unlink(missing_ok=True)
    command = [wine.python, "-m", "pytest", part, "-q", "--tb=short", f"--junitxml={windows_path(report)}"]
    command += ["-o", f"faulthandler_timeout={HANG_SECONDS}", "-o", "faulthandler_exit_on_timeout=true"]
    variables = {"PYTHONPATH": windows_path(wine.checkout)}
    process = wine.start(*command, cwd=wine.checkout, variables=variables)
    process.stdin.close()
    # Wine's console host may outlive pytest and keep the pipe open, so the pipe's end is not waited for.
    printing = Thread(target=print_lines, args=(process.stdout,), daemon=True)
    printing.start()
    process.wait()
    printing.join(timeout=5)
    if not report.exists():
        print(f"{part} crashed or hung, which counts as one failure.")
        return Counter(failed=1)
    return Counter(outcome_of(case) for case in ElementTree.parse(report).iter("testcase"))


def print_lines(stream):
    for line in stream:
        print(line.decode(errors="replace").rstrip(), flush=True)


def outcome_of(case):
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    if case.find("skipped[@type='pytest.xfail']") is not None:
        return "xfailed"
    if case.find("skipped") is not None:
        return "skipped"
    return "passed"


def check_results(wine, options):
    """Train on both systems. The merges or tokens, and the ids, must be the same bytes."""
    corpus = options.corpus.resolve() if options.corpus else SAMPLES
    texts = [ROOT / "resources/parallel/Hindi.txt", SAMPLES / "library.txt"]
    scratch = fresh_folder(wine.folder / "results")

    def on_linux(*arguments):
        command = [wine.linux_python, "-m", "bpe_explorer", *arguments]
        return subprocess.check_output(command, cwd=ROOT, stderr=subprocess.STDOUT)

    def on_windows(*arguments):
        names = [windows_path(each) if isinstance(each, Path) else each for each in arguments]
        return wine.output_of(wine.python, "-m", "bpe_explorer", *names, cwd=wine.checkout)

    def results_of(run, name, settings):
        project = scratch / f"{name}-{run.__name__}.bpex"
        run("train", corpus, "-o", project, "--vocab-size", str(options.vocab_size), *settings)
        listing = "tokens" if name == "unigram" else "merges"
        return [run(listing, project, "--json"), *(run("encode", project, "--file", file) for file in texts)]

    all_same = True
    for name, settings in TRAININGS.items():
        expected = results_of(on_linux, name, settings)
        is_same = results_of(on_windows, name, settings) == expected
        listed, *ids = expected
        counts = f"{len(json.loads(listed)):,} merges or tokens, and {len(b' '.join(ids).split()):,} ids"
        print(f"{name}: {counts}: {'the same as on Linux' if is_same else 'NOT the same as on Linux'}")
        all_same = all_same and is_same
    return all_same


def check_wheel(wine, options):
    """Build a wheel with pip for Windows, install it in a new environment, and use its programs."""
    scripts = install_wheel(wine)
    use_commands(wine, scripts / "bpe-explorer.exe")
    use_window(wine, scripts / "bpe-explorer-window.exe")
    print("The wheel's commands and window work.")
    return True


def check_bundle(wine, options):
    """Have PyInstaller for Windows freeze the installed wheel, and use the bundle's programs."""
    python = install_wheel(wine) / "python.exe"
    scratch = fresh_folder(wine.folder / "bundle")
    recipe = windows_path(wine.checkout / "packaging/bundle/bpe-explorer.spec")
    variables = {"BPE_EXPLORER_LICENCES": windows_path("/usr/share/common-licenses")}
    wine.output_of(python, "-m", "PyInstaller", "--log-level=ERROR", recipe, cwd=scratch, variables=variables)
    bundle = scratch / "dist/BPE-Explorer"
    # Windows has Microsoft's C library, which numpy needs. Under Wine, it must stand beside the programs.
    shutil.copy(wine.python.with_name("ucrtbase.dll"), bundle)
    # The bundle must bring all that it needs, so Python's libraries are taken off the search path.
    use_commands(wine, bundle / "bpe-explorer.exe", variables={"WINEPATH": ""})
    use_window(wine, bundle / "BPE Explorer.exe", variables={"WINEPATH": ""})
    print(f"The commands and the window of {bundle} work.")
    return True


@cache
def install_wheel(wine):
    """Build the wheel, install it in a new environment, and return the folder of that one's programs."""
    scratch = fresh_folder(wine.folder / "wheel")
    source = scratch / "source"
    shutil.copytree(wine.checkout, source, ignore=shutil.ignore_patterns("*.pyd", "__pycache__", "tests"))
    with (source / "packaging/build_hook.py").open("a") as hook:
        hook.write(BUILT_KERNELS.format(folder=windows_path(wine.kernels)))
    building = ["wheel", "--no-index", "--no-deps", "--no-build-isolation", windows_path(source)]
    wine.output_of(wine.python, "-m", "pip", *building, cwd=scratch)
    (wheel,) = scratch.glob("*-win_amd64.whl")
    wine.output_of(wine.python, "-m", "venv", "--without-pip", "venv", cwd=scratch)
    wine.install_libraries(scratch / "venv", [*PYPROJECT["project"]["dependencies"], PYINSTALLER])
    scripts = scratch / "venv/Scripts"
    wine.output_of(
        scripts / "python.exe", "-m", "pip", "install", "--no-index", "--no-compile", wheel.name, cwd=scratch
    )
    print(f"Built and installed {wheel}.", flush=True)
    return scripts


def use_commands(wine, program, **options):
    home = fresh_folder(wine.folder / "home")

    class OnWindows(Installed):
        def run(self, *arguments):
            return wine.output_of(program, *arguments, cwd=home, **options).decode()

    check_commands(OnWindows([], home, home, {}))


def use_window(wine, program, **options):
    """Open a corpus offscreen, and wait until the window has trained on it and autosaved the result."""
    (data,) = wine.prefix.glob("drive_c/users/*/AppData/Local")
    state = fresh_folder(data / "bpe-explorer")
    with wine.start(program, windows_path(SAMPLES / "code.txt"), **options) as process:
        try:
            due = time.monotonic() + HANG_SECONDS
            while not any("code.txt" in file.read_text() for file in state.glob("windows/*.json")):
                assert process.poll() is None, f"the window did not open: {process.stdout.read()}"
                assert time.monotonic() < due, "the window did not train on its corpus"
                time.sleep(0.5)
        finally:
            process.kill()
    assert not [log.read_text() for log in state.rglob("errors.log")]


def fresh_folder(path):
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(parents=True)
    return path


CHECKS = {"results": check_results, "wheel": check_wheel, "bundle": check_bundle, "tests": check_tests}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("checks", nargs="*", metavar="CHECK", help=f"any of {', '.join(CHECKS)}; without one, all")
    add("--folder", type=Path, default=ROOT / "build/wine", help="where Wine and its Python are kept")
    add("--only", nargs="+", metavar="PATH", help="for `tests`: these folders, files or tests")
    add("--corpus", type=Path, help="for `results`: train on this, and not on the samples")
    add("--vocab-size", type=int, default=2000, help="for `results`")
    options = parser.parse_args()
    if unknown := set(options.checks) - set(CHECKS):
        parser.error(f"there is no check named {', '.join(unknown)}")
    wine = Wine(options.folder.resolve())
    wine.set_up()
    failed = []
    for name in options.checks or CHECKS:
        with wine.running():
            try:
                has_passed = CHECKS[name](wine, options)
            except AssertionError as error:
                print(error)
                has_passed = False
        if not has_passed:
            failed.append(name)
    if failed:
        sys.exit(f"These checks failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
