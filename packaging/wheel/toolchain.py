"""Fetches a compiler, an old glibc and the command's libraries from conda-forge, without root.

python3 toolchain.py FOLDER [ARCHITECTURE]
"""

from __future__ import annotations

import asyncio
import json
import multiprocessing
import platform
import re
import shlex
import shutil
import sys
from pathlib import Path

import debian_libraries

CONDA_PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}
GLIBC = {"x86_64": "2.28", "aarch64": debian_libraries.GLIBC}
TOOLS = [
    "sysroot_{platform} {glibc}.*",
    "gcc_impl_{platform} 14.*",
    "libstdcxx-devel_{platform} 14.*",
    "make",
]
LIBRARIES = ["libevent 2.1.*", "ncurses 6.*"]
BUNDLED = {
    "libevent": ["libevent_core-2.1.so.7", "libevent_extra-2.1.so.7"],
    "ncurses": ["libncursesw.so.6", "libtinfow.so.6"],
}
# For Arm, these come from Debian instead.
X86_LIBRARIES = ["elfutils 0.194.*", "jansson 2.15.*", "zstd-static 1.5.*"]
X86_BUNDLED = {
    "elfutils": ["libdw.so.1", "libelf.so.1"],
    "jansson": ["libjansson.so.4"],
    "zstd": ["libzstd.so.1"],
    "libzlib": ["libz.so.1"],
    "bzip2": ["libbz2.so.1.0"],
    "liblzma": ["liblzma.so.5"],
}
BUNDLE_FOLDER = "libexec/gputrace/bundled"


class Toolchain:
    """For another architecture than the machine's, it goes in a subfolder of that name."""

    def __init__(self, folder: Path, architecture: str = platform.machine()) -> None:
        self.architecture = architecture
        self.platform = (
            f"manylinux_{GLIBC[architecture].replace('.', '_')}_{architecture}"
        )
        self.is_cross = architecture != platform.machine()
        self.folder = (folder / architecture if self.is_cross else folder).resolve()
        self.prefix = self.folder / "prefix"
        self.library_prefix = (
            self.folder / "libraries" if self.is_cross else self.prefix
        )
        self.make = self.prefix / "bin/make"
        self.tools = [
            tool.format(
                platform=CONDA_PLATFORMS[architecture], glibc=GLIBC[architecture]
            )
            for tool in TOOLS
        ]
        self.debian = self.folder / "debian" if architecture == "aarch64" else None
        self.libraries = LIBRARIES if self.debian else LIBRARIES + X86_LIBRARIES
        self.bundled = BUNDLED if self.debian else BUNDLED | X86_BUNDLED

    def fetch(self) -> bool:
        """On failure, prints the reason and returns False."""
        stamp, wanted = (
            self.folder / "packages.txt",
            "\n".join(self.tools + self.libraries),
        )
        if stamp.exists() and stamp.read_text() == wanted:
            return True
        print(f"gputrace: fetching a toolchain from conda-forge into {self.folder}")
        # rattler's threads can abort Python while it shuts down. A forked child skips that step.
        child = multiprocessing.get_context("fork").Process(
            target=self._install_or_exit
        )
        child.start()
        child.join()
        if child.exitcode:
            return False
        if self.debian and not debian_libraries.fetch(self.debian, self.library_prefix):
            return False
        # conda-forge's GCC specs only add a run path to this folder, which a wheel must not have.
        for specs in self.prefix.glob("lib/gcc/*/*/specs"):
            specs.unlink()
        stamp.write_text(wanted)
        return True

    def _install_or_exit(self) -> None:
        try:
            asyncio.run(self._install())
        except Exception as error:  # rattler's errors have no base class of their own
            sys.exit(f"gputrace: conda-forge's toolchain cannot be had: {error}")

    async def _install(self) -> None:
        if self.is_cross:
            await self._install_into(self.prefix, self.tools, platform.machine())
            await self._install_into(
                self.library_prefix, self.libraries, self.architecture
            )
        else:
            await self._install_into(
                self.prefix, self.tools + self.libraries, self.architecture
            )

    async def _install_into(
        self, prefix: Path, packages: list[str], architecture: str
    ) -> None:
        import rattler

        target = rattler.Platform(CONDA_PLATFORMS[architecture])
        records = await rattler.solve(
            ["conda-forge"],
            packages,
            gateway=rattler.Gateway(cache_dir=self.folder / "index"),
            platforms=[target, "noarch"],
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records,
            prefix,
            cache_dir=self.folder / "cache",
            platform=target,
            show_progress=False,
        )

    def make_variables(self) -> dict[str, str]:
        tools, prefix = (
            shlex.quote(str(p)) for p in (self.prefix, self.library_prefix)
        )
        triplet = f"{self.architecture}-conda-linux-gnu"
        emulator = f"qemu-{self.architecture} -L {tools}/{triplet}/sysroot"
        return {
            "CC": f"{tools}/bin/{triplet}-gcc",
            "AR": f"{tools}/bin/{triplet}-ar",
            "EMULATOR": emulator if self.is_cross else "",
            "CPPFLAGS": f"-isystem {prefix}/include",
            "CFLAGS": "-O2",
            "LDFLAGS": f"-L{prefix}/lib -Wl,-rpath-link,{prefix}/lib,--as-needed",
            "DEMANGLER_LIB": "-l:libsupc++.a",
            # Unlike RUNPATH, RPATH is searched before whatever a cluster has in LD_LIBRARY_PATH.
            "COMMAND_LDFLAGS": f"-Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../{BUNDLE_FOLDER}'",
        }

    def bundle_libraries(self, root: Path) -> None:
        (root / BUNDLE_FOLDER).mkdir(parents=True, exist_ok=True)
        from_debian = debian_libraries.BUNDLED if self.debian else {}
        for names in (self.bundled | from_debian).values():
            for name in names:
                shutil.copy(self.library_prefix / "lib" / name, root / BUNDLE_FOLDER)

    def bundle_licences(self, root: Path) -> None:
        notices = root / "share/doc/gputrace/bundled"
        for package in self.bundled:
            (record_file,) = self.library_prefix.glob(
                f"conda-meta/{package}-[0-9]*.json"
            )
            record = json.loads(record_file.read_text())
            info = self.folder / "cache" / record_file.stem / "info"
            shutil.copytree(info / "licenses", notices / package)
            (notices / package / "ORIGIN").write_text(
                f"conda-forge's package {record_file.stem}, under {record['license']}.\n"
                "Its recipe, with any patches, is in the package. It was built from:\n"
                + "".join(f"{url}\n" for url in source_urls(info / "recipe"))
            )
        if self.debian:
            debian_libraries.copy_licences(self.debian, notices)
        shutil.copytree(self.prefix / "share/licenses/gcc-libs", notices / "libstdc++")
        # The LGPL and GCC's runtime exception both build on the GPL, so its text is needed too.
        shutil.copy(Path(__file__).with_name("GPL-3.0.txt"), notices)


def source_urls(recipe: Path) -> list[str]:
    rendered = recipe / "rendered_recipe.yaml"
    text = (rendered if rendered.exists() else recipe / "meta.yaml").read_text()
    archives = set(re.findall(r"https?://\S+\.tar\.\w+", text))
    return sorted(url for url in archives if "/conda-forge/" not in url)


if __name__ == "__main__":
    sys.exit(0 if Toolchain(Path(sys.argv[1]), *sys.argv[2:]).fetch() else 1)
