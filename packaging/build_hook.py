"""The hook that hatchling runs whenever pip builds or installs this project.

It compiles the kernels, which are the hot loops in `bpe_explorer/core/kernels`: Cython turns each into C,
and the C compiler turns that into a library. Python imports a library in place of the source beside it.
Without a C compiler there are no libraries, and the same source runs interpreted.
"""

import compileall
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from Cython.Build import cythonize
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from setuptools import Distribution, Extension
from setuptools.errors import CCompilerError, ExecError, PlatformError

KERNELS = Path("bpe_explorer/core/kernels")
KERNELS_PACKAGE = ".".join(KERNELS.parts)
RESOURCES = "bpe_explorer/resources"

# Cython's own support code, mostly for memoryviews, goes into this one library, which every kernel imports.
# A copy in each kernel would make the build three times as long.
SHARED_MODULE = f"{KERNELS_PACKAGE}._cython_support"
DIRECTIVES = {
    "language_level": 3,
    # Indexing and division work as in C, with no checks.
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    # Nothing inspects or pickles a kernel, and the code for that would add a fifth to the build.
    "binding": False,
    "auto_pickle": False,
}
MOST_PROCESSES = 16  # There are too few kernels to keep more processes busy.


def compile_kernels(root: Path, scratch: Path) -> list[Path]:
    """Build the libraries in `scratch` and return their paths, or an empty list if they cannot be built."""
    processes = min(os.cpu_count() or 1, MOST_PROCESSES)
    modules = cythonize(
        list_extensions(root),
        build_dir=str(scratch),
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=SHARED_MODULE,
        nthreads=processes,
        quiet=True,
    )
    command = Distribution({"ext_modules": modules}).get_command_obj("build_ext")
    command.build_lib = str(scratch)
    command.build_temp = str(scratch)
    command.parallel = processes
    command.ensure_finalized()
    try:
        command.run()
    except (CCompilerError, ExecError, PlatformError, OSError) as error:
        print(f"The kernels were not compiled, and will run interpreted: {error}", file=sys.stderr)
        return []
    return [Path(output) for output in command.get_outputs()]


def list_extensions(root: Path) -> list[Extension]:
    """Describe each library to build: the shared module, and each file of the kernels that imports cython."""
    # The shared module takes longest, so it starts first. Cython writes its source. It has no hot loop.
    extensions = [Extension(SHARED_MODULE, sources=[], extra_compile_args=compiler_flags("-O2"))]
    for source in sorted((root / KERNELS).glob("*.py")):
        if b"\nimport cython" in source.read_bytes():
            kernel = Extension(
                f"{KERNELS_PACKAGE}.{source.stem}",
                sources=[str(source.relative_to(root))],
                extra_compile_args=compiler_flags("-O3"),
            )
            extensions.append(kernel)
    return extensions


def compiler_flags(optimization: str) -> list[str]:
    """Return the flags for gcc or clang. Microsoft's compiler keeps its defaults."""
    if sys.platform == "win32":
        return []
    return [optimization, "-g0"]


def place_beside_sources(root: Path, libraries: list[Path]) -> None:
    """Put the libraries into the checkout, from which an editable install runs."""
    # A library left from older source would be imported in place of that source.
    for pattern in ("*.so", "*.pyd"):
        for stale in (root / KERNELS).glob(pattern):
            stale.unlink()
    for library in libraries:
        shutil.copy(library, root / KERNELS)


def files_for_wheel(root: Path, libraries: list[Path]) -> dict[str, str]:
    """Map each library, the resources and each file of the manual to its place in the wheel."""
    places = {}
    for library in libraries:
        places[str(library)] = (KERNELS / library.name).as_posix()
    places["resources"] = RESOURCES
    for path in sorted([*root.glob("docs/*.md"), *root.glob("docs/*.png")]):
        places[str(path)] = f"{RESOURCES}/docs/{path.name}"
    return places


class KernelBuildHook(BuildHookInterface):  # type: ignore[type-arg]
    """Hatchling calls `initialize` before it writes a wheel, and `finalize` afterwards."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Compile the kernels. `version` is "editable" for `pip install -e`, and "standard" otherwise."""
        root = Path(self.root)
        self.scratch = Path(tempfile.mkdtemp())
        libraries = compile_kernels(root, self.scratch)
        if version == "editable":
            place_beside_sources(root, libraries)
            # pip does this for a wheel. Where Python may not write bytecode, each start would compile it all.
            compileall.compile_dir(root / "bpe_explorer", quiet=2)
        else:
            build_data["force_include"] |= files_for_wheel(root, libraries)
            build_data["pure_python"] = not libraries
            build_data["infer_tag"] = bool(libraries)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
