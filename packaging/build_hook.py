"""Compiles the kernels at install time, and puts them, the resources and the manual into the wheel."""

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
RESOURCES = "bpe_explorer/resources"
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
}


def compile_kernels(root: Path, scratch: Path) -> list[Path]:
    sources = [
        path for path in sorted((root / KERNELS).glob("*.py")) if b"\nimport cython" in path.read_bytes()
    ]
    extensions = [
        Extension(
            ".".join([*KERNELS.parts, source.stem]),
            [str(source.relative_to(root))],
            extra_compile_args=[] if sys.platform == "win32" else ["-O3", "-g0"],
        )
        for source in sources
    ]
    modules = cythonize(extensions, build_dir=str(scratch), compiler_directives=DIRECTIVES, quiet=True)
    command = Distribution({"ext_modules": modules}).get_command_obj("build_ext")
    command.build_lib = command.build_temp = str(scratch)
    command.parallel = os.cpu_count()
    command.ensure_finalized()
    try:
        command.run()
    except (CCompilerError, ExecError, PlatformError, OSError) as error:
        print(f"The kernels were not compiled, and will run interpreted: {error}", file=sys.stderr)
        return []
    return [Path(output) for output in command.get_outputs()]


def resources(root: Path) -> dict[str, str]:
    """Each source, with its place in the wheel."""
    manual = sorted([*root.glob("docs/*.md"), *root.glob("docs/*.png")])
    return {"resources": RESOURCES} | {str(path): f"{RESOURCES}/docs/{path.name}" for path in manual}


class KernelBuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        self.scratch = Path(tempfile.mkdtemp())
        libraries = compile_kernels(root, self.scratch)
        if version == "editable":
            # A library left from older source would be imported in place of that source.
            for stale in [*(root / KERNELS).glob("*.so"), *(root / KERNELS).glob("*.pyd")]:
                stale.unlink()
            for library in libraries:
                shutil.copy(library, root / KERNELS)
            # pip does this for a wheel. Where Python may not write bytecode, each start would compile it all.
            compileall.compile_dir(root / "bpe_explorer", quiet=2)
            return
        included = {str(library): (KERNELS / library.name).as_posix() for library in libraries}
        build_data["force_include"] |= included | resources(root)
        build_data["pure_python"] = not libraries
        build_data["infer_tag"] = bool(libraries)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
