"""Lines and inlined calls against llvm-symbolizer's"""
import os
import re
from pathlib import Path
from typing import Iterator

from harness.lab import BUILD, ROOT, TACHO, Command, Lab, Missing, need
from harness.table import Row, Target, percent, wall_row

ADDRESS_COUNT = 5000
Frames = list[tuple[str, str]]


def comparable(frames: Frames) -> Frames:
    """The outermost name is a symbol's, of which the two choose different aliases."""
    return [(name if depth < len(frames) else "",
             "" if place.endswith(":0") else os.path.basename(place))
            for depth, (name, place) in enumerate(frames, 1)]


def compare(lab: Lab, title: str, binary: Path) -> Iterator[Row]:
    symbolize = lab.build(ROOT / "tests" / "unit" / "symbolize.c", f"-I{ROOT}/src",
                          BUILD / "libcore.a", "-liberty", "-llzma", "-lzstd", "-lz", "-ldl")
    headers = lab.run("readelf", "-SW", binary).stdout
    start, size = (int(field, 16) for field in re.findall(r"\.text +\w+ +(\w+) \w+ (\w+)",
                                                          headers)[0])
    addresses = range(start, start + size, size // ADDRESS_COUNT + 1)
    (lab.folder / "addresses").write_text("".join(f"{address:#x}\n" for address in addresses))
    feed = ["sh", "-c", 'exec "$@" <addresses', "sh"]
    commands: dict[str, Command] = {
        TACHO: [*feed, symbolize, binary],
        "llvm-symbolizer": [*feed, need("llvm-symbolizer"), "--no-demangle", "-e", binary],
    }
    own, peers = (lab.run(*command).stdout.strip() for command in commands.values())
    found = [re.findall(r"([^\t]*) ([^\t]*)", line) for line in own.split("\n")]
    expected = [re.findall(r"(?m)(.*)\n(.*):\d+$", block) for block in peers.split("\n\n")]
    if all(len(frames) == 1 for frames in expected):
        raise Missing(f"{binary} has no debug information")
    same = sum(comparable(ours) == comparable(theirs) for ours, theirs in zip(found, expected))
    yield Row(f"{title}: addresses with the same frames", percent,
              {TACHO: same / len(addresses)}, Target(low=0.999))
    yield wall_row(f"{title}, {ADDRESS_COUNT:,} addresses", lab.race(commands))


def libc(lab: Lab) -> Iterator[Row]:
    path = lab.run("gcc", "-print-file-name=libc.so.6").stdout.strip()
    yield from compare(lab, "glibc", Path(path))


def cpython(lab: Lab) -> Iterator[Row]:
    maps = lab.run(need("python3"), "-c", "print(open('/proc/self/maps').read())").stdout
    path = re.findall(r"/\S*/libpython\S*", maps) or re.findall(r"/\S*", maps)
    yield from compare(lab, "CPython", Path(path[0]))


BENCHMARKS = [libc, cpython]
