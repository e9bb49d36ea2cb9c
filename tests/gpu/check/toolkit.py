"""Finds NVIDIA's tools, headers and libraries, in the toolkit or in Python's wheels."""

import os
import platform
import shutil
import sys
from functools import cache
from pathlib import Path


@cache
def tool(name: str, simulator: Path | None = None) -> Path | None:
    """NVIDIA's tools cannot start on a simulated stack, so there only its own count."""
    if simulator:
        return simulator / name if (simulator / name).exists() else None
    home = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    found = shutil.which(name) or shutil.which(name, path=home / "bin")
    return Path(found) if found else None


def toolkit_roots() -> list[Path]:
    nvcc = tool("nvcc")
    homes = [nvcc.resolve().parents[1]] if nvcc else []
    return [root for home in homes for root in (home, home / "extras/CUPTI")]


def roots() -> list[Path]:
    wheels = [w for folder in sys.path for w in sorted(Path(folder).glob("nvidia/*"))]
    return [*toolkit_roots(), Path("/usr"), *wheels]


def header(name: str) -> Path | None:
    folders = ("include", f"include/{platform.machine()}-linux-gnu")
    paths = (root / folder / name for root in roots() for folder in folders)
    return next((path for path in paths if path.is_file()), None)


def library(name: str) -> Path | None:
    """By its versioned name, since wheels have no other."""
    for root in roots():
        for folder in ("lib64", "lib", f"lib/{platform.machine()}-linux-gnu"):
            found = sorted((root / folder).glob(f"lib{name}.so.*"))
            if found:
                return found[0]
    return None


def folder_of(name: str) -> str | None:
    found = library(name)
    return str(found.parent) if found else None


def cupti_setting() -> str:
    """What a user would set for an nvcc program: a path only if the toolkit lacks CUPTI."""
    found = library("cupti")
    if not found or any(found.is_relative_to(root) for root in toolkit_roots()):
        return "auto"
    return str(found)
