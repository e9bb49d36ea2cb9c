"""Checks the protocols with the source's orderings, or with one of them replaced.

python3 model [NAME=VALUE]
"""

import sys

from checker import Violation
from protocols import PROTOCOLS
from source import read_orderings

orderings = read_orderings()
for name, value in (argument.split("=") for argument in sys.argv[1:]):
    assert name in orderings, name
    orderings[name] = int(value) if value.isdigit() else value

for protocol in PROTOCOLS:
    try:
        print(f"{protocol.__name__}: holds in {protocol(orderings)} states")
    except Violation as violation:
        sys.exit(f"{protocol.__name__}: {violation}")
