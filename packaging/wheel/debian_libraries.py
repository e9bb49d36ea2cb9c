"""The libraries that the wheel for Arm takes from Debian 12, with apt but without root.

conda-forge's Arm builds of them could not be had where this wheel is tested. Debian's need a newer
glibc than the wheel for x86-64 does. Those of a later Debian would need a newer one still, and then
the link fails, so the wheel's tag cannot be wrong.
"""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path

GLIBC = "2.34"
PACKAGES = ["libdw-dev", "libjansson-dev", "libzstd-dev"]
BUNDLED = {
    "libdw1": ["libdw.so.1"],
    "libelf1": ["libelf.so.1"],
    "libjansson4": ["libjansson.so.4"],
    "libzstd1": ["libzstd.so.1"],
    "zlib1g": ["libz.so.1"],
    "libbz2-1.0": ["libbz2.so.1.0"],
    "liblzma5": ["liblzma.so.5"],
}
LINKED = ["libdw.so", "libelf.so", "libjansson.so", "libzstd.so", "libzstd.a"]
HEADERS = ["elfutils/*", "dwarf.h", "gelf.h", "libelf.h", "jansson*.h", "zstd*.h"]
FETCH_ROOT = Path(__file__).parents[1] / "arm/fetch-root"


def fetch(folder: Path, prefix: Path) -> bool:
    """Copies only what we use into the prefix, so that Debian's glibc stays out of the build."""
    if subprocess.run([FETCH_ROOT, folder, *PACKAGES], check=False).returncode:
        return False
    usr = folder / "root/usr"
    for names in LINKED, *BUNDLED.values():
        for name in names:
            # conda's file of that name would be a link into its cache.
            (prefix / "lib" / name).unlink(missing_ok=True)
            shutil.copy(usr / "lib/aarch64-linux-gnu" / name, prefix / "lib")
    for pattern in HEADERS:
        for header in usr.glob(f"include/{pattern}"):
            copy = prefix / header.relative_to(usr)
            copy.parent.mkdir(exist_ok=True)
            copy.unlink(missing_ok=True)
            shutil.copy(header, copy)
    return True


def copy_licences(folder: Path, notices: Path) -> None:
    for package in BUNDLED:
        (notices / package).mkdir(parents=True)
        shutil.copy(
            folder / f"root/usr/share/doc/{package}/copyright", notices / package
        )
        control = (folder / f"packages/{package}/DEBIAN/control").read_text()
        version = control.split("\nVersion: ")[1].split()[0]
        (notices / package / "ORIGIN").write_text(
            f"Debian's package {package} {version}, under the terms in the file `copyright`.\n"
            f"`apt-get source {package}={version}` fetches its source.\n"
        )
    shutil.copy("/usr/share/common-licenses/LGPL-3", notices / "LGPL-3.0.txt")
