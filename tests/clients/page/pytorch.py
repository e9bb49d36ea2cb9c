"""Where the PyTorch programs of the picture and the benchmark are, and what they need to run."""

import pathlib

PROGRAMS = pathlib.Path(__file__).resolve().parent / "programs"
PACKAGES = PROGRAMS.parents[3] / "build/outside/pytorch/site-packages"


def pytorch_variables():
    """None if PyTorch is not installed."""
    if not (PACKAGES / "torch").is_dir():
        return None
    return {"PYTHONPATH": str(PACKAGES), "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
