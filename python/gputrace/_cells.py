"""Names a notebook's cells `In[3]`, where Python knows them as /tmp/ipykernel_41/271828.py."""

from __future__ import annotations

import os
import re
import sys
from typing import Any

from ._judge import Json

# Such as the end of "step (/tmp/ipykernel_41/271828.py:2)". The folder may have been shortened.
PLACE = re.compile(r"\(([^()\n]+):(\d+)\)")


def _cell_names() -> dict[str, str]:
    """By the last part of each cell's file name, which has a hash of the cell's code."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    # IPython keeps this table for its own tracebacks.
    numbers = getattr(shell.compile, "_filename_map", {}) if shell else {}
    return {os.path.basename(file): f"In[{number}]" for file, number in numbers.items()}


def renamed(answer: Json) -> Json:
    names = _cell_names()

    def name_of(file: str) -> str:
        return names.get(os.path.basename(file), file)

    def rename(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: rename(each) for key, each in value.items()}
        if isinstance(value, list):
            return [rename(each) for each in value]
        if isinstance(value, str):
            return PLACE.sub(lambda at: f"({name_of(at[1])}:{at[2]})", name_of(value))
        return value

    return dict(rename(answer)) if names else answer
