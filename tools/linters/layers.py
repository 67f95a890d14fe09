"""Checks includes against the table of layers in the architecture page, and for circles."""
import os
import re
from pathlib import Path
from typing import Iterator

from . import circles

TABLE = "docs/dev/architecture.md"
ROW = re.compile(r"^\| `((?:src/)?\w+)` \|.*\|(.*)\|$", re.MULTILINE)
INCLUDE = re.compile(r'\s*#\s*include\s*["<](.*)[">]')
ELFUTILS = re.compile(r"elfutils/.*|(libelf|gelf|dwarf)\.h")
ELFUTILS_USER = "symbols"


def layer_of(path: str) -> str:
    return path.removeprefix("src/").partition("/")[0]


def read_table() -> dict[str, set[str]]:
    """The layers that each layer may include."""
    rows = {layer_of(folder): {name.strip() for name in uses.split(",")}
            for folder, uses in ROW.findall(Path(TABLE).read_text())}
    return {layer: set(rows) if "all" in uses else uses | {layer, "base"}
            for layer, uses in rows.items()}


def find_faults(path: str, table: dict[str, set[str]]) -> Iterator[str]:
    layer = layer_of(path)
    if layer not in table:
        yield f"{path}:1: its folder has no row in {TABLE}"
        return
    for number, line in enumerate(Path(path).read_text().splitlines(), 1):
        if not (match := INCLUDE.match(line)):
            continue
        header = match[1]
        if ELFUTILS.fullmatch(header) and layer != ELFUTILS_USER:
            yield f"{path}:{number}: only src/{ELFUTILS_USER} may include elfutils"
        elif ".." in header or header.startswith(("src/", "./")):
            yield f'{path}:{number}: name the header by its layer, as in "base/error.h"'
        elif (layer_of(header) in table.keys() - table[layer]
              and any(os.path.exists(top + header) for top in ("src/", ""))):
            yield f"{path}:{number}: {layer} may not use {layer_of(header)} (see {TABLE})"


def check(files: list[str]) -> bool:
    table = read_table()
    faults = [fault for path in files for fault in find_faults(path, table)]
    faults += circles.find_faults()
    for fault in faults:
        print(fault)
    return not faults
