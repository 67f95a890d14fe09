"""The library"""
from pathlib import Path
from typing import Iterator

from harness.lab import BUILD, ROOT, Lab
from harness.table import Row, number, ratio_at_most


def group_read(lab: Lab) -> Iterator[Row]:
    folder = BUILD / "src" / "api"
    papi = ["-DWITH_PAPI", "-lpapi"] if Path("/usr/include/papi.h").exists() else []
    program = lab.build(ROOT / "bench" / "programs" / "group_read.c", f"-I{ROOT / 'include'}",
                        f"-L{folder}", f"-Wl,-rpath,{folder}", "-ltacho", *papi)
    lines = lab.run(program).stdout.splitlines()
    costs = {name: float(cost) for name, cost in map(str.split, lines)}
    name = "Nanoseconds to read a group of three events"
    yield Row(name, number, {"tacho": costs["tacho"], "bare `read`": costs["read"]},
              ratio_at_most(1.1))
    if "PAPI" in costs:
        yield Row(name, number, {"tacho": costs["tacho"], "PAPI": costs["PAPI"]})


BENCHMARKS = [group_read]
