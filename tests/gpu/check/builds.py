"""Builds the CUDA programs with nvcc, several at a time, while the first steps run."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import toolkit
from report import Failed, Skipped
from runner import Runner

ROOT = Path(__file__).resolve().parents[3]
SOURCES = ROOT / "tests/gpu/programs"


@dataclass(frozen=True)
class Library:
    title: str
    name: str
    header: str


@dataclass(frozen=True)
class Recipe:
    source: str
    runtime: str = "static"
    library: Library | None = None


RECIPES = {
    "planted-static": Recipe("planted.cu"),
    "planted-shared": Recipe("planted.cu", "shared"),
    "pointers-static": Recipe("pointers.cu"),
    "pointers-shared": Recipe("pointers.cu", "shared"),
    "calls-static": Recipe("calls.cu"),
    "calls-shared": Recipe("calls.cu", "shared"),
    "lookups": Recipe("lookups.cu"),
    "cupti_probe": Recipe(
        "cupti_probe.cu", library=Library("CUPTI", "cupti", "cupti.h")
    ),
    "cublas": Recipe("cublas.cu", library=Library("cuBLAS", "cublas", "cublas_v2.h")),
    "cudnn": Recipe("cudnn.cu", library=Library("cuDNN", "cudnn", "cudnn.h")),
    "nccl": Recipe("nccl.cu", library=Library("NCCL", "nccl", "nccl.h")),
}


def linking(name: str) -> list[str]:
    found = toolkit.library(name)
    if not found:
        raise Skipped(f"lib{name} was not found")
    # As a RUNPATH, which yields to LD_LIBRARY_PATH.
    runpath = f"-Xlinker=--enable-new-dtags,-rpath,{found.parent}"
    return [f"-L{found.parent}", f"-l:{found.name}", runpath]


def library_flags(library: Library) -> list[str]:
    header = toolkit.header(library.header)
    if not header or not toolkit.library(library.name):
        raise Skipped(f"{library.title} is not installed")
    # Searched last: a wheel's folder may also hold another version of the runtime's headers.
    return [f"-Xcompiler=-idirafter,{header.parent}", *linking(library.name)]


class Programs:
    def __init__(self, folder: Path, runner: Runner, simulator: Path | None) -> None:
        self.folder, self.runner, self.simulator = folder, runner, simulator
        folder.mkdir(parents=True, exist_ok=True)
        self.pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
        self.builds = {name: self.pool.submit(self.build, name) for name in RECIPES}

    def path(self, name: str) -> Path:
        return self.builds[name].result()

    def close(self) -> None:
        self.pool.shutdown(cancel_futures=True)

    def runtime_flags(self, runtime: str) -> list[str]:
        if runtime == "shared":
            return ["-cudart=none", *linking("cudart")]
        if self.simulator:
            return ["-cudart=none", str(self.simulator / "libcudart_static.a"), "-ldl"]
        return ["-cudart=static", "-ldl"]

    def build(self, name: str) -> Path:
        nvcc, recipe, target = toolkit.tool("nvcc"), RECIPES[name], self.folder / name
        if target.exists():
            return target
        if not nvcc:
            raise Failed("nvcc was not found")
        command = [
            *(str(nvcc), "-g", "-O2", "-std=c++17", "-Xcompiler=-Wall,-Wextra"),
            *(f"-I{ROOT}", "-o", str(target), str(SOURCES / recipe.source)),
            *(library_flags(recipe.library) if recipe.library else []),
            *self.runtime_flags(recipe.runtime),
        ]
        # Without a target the driver compiles the kernels, which an older driver cannot do.
        if self.simulator or self.runner.run(name, [*command, "-arch=native"]).status:
            self.runner.run(name, command).succeeded()
        return target
