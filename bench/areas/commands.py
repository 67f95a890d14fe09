"""The other reading commands, on a tiny recording and on a build's"""
from typing import Iterator

from harness import recordings
from harness.lab import BUILD, ROOT, TACHO, Command, Lab, each_tool, perfs, tools
from harness.recordings import Recipe
from harness.table import Row, ratio_at_most, wall_row

FILE = "FILE"
SHARED = ["annotate --stdio -i FILE _int_malloc", "diff FILE FILE",
          "inject -b -i FILE -o copy.data", "data convert --force --to-json out.json -i FILE",
          "buildid-list -H -i FILE"]
# perf has no such command, so these run beside the one that its users would begin with.
OWN = {"flame --format html -o - -i FILE": "script -i FILE",
       "export --format pprof -i FILE": "script -i FILE",
       "why -i FILE": "report --stdio -i FILE"}
LIBRARY_PEER = "script -G -F event,tid,period,ip,sym -i FILE"


def rows(lab: Lab, recipe: Recipe) -> Iterator[Row]:
    recording = recordings.get(lab, recipe)

    def words(line: str) -> Command:
        return [recording.path if word == FILE else word for word in line.split()]

    def beside_perf(name: str, own: Command, peer: str) -> Row:
        peers = {label: [path, *words(peer)] for label, path in perfs().items()}
        return wall_row(f"{recording.title}, {name}, against `{peer.split()[0]}`",
                        lab.race({TACHO: own, **peers}), ratio_at_most(1))

    for line in SHARED:
        yield wall_row(f"{recording.title}, `{line}`", lab.race(each_tool(*words(line))),
                       ratio_at_most(1))
    for line, peer in OWN.items():
        yield beside_perf(f"`{line}`", [tools()[TACHO], *words(line)], peer)
    folder = BUILD / "src" / "api"
    reader = lab.build(ROOT / "examples" / "read.c", f"-I{ROOT / 'include'}", f"-L{folder}",
                       f"-Wl,-rpath,{folder}", "-ltacho")
    yield beside_perf("the library, with lines", [reader, recording.path], LIBRARY_PEER)


def tiny(lab: Lab) -> Iterator[Row]:
    return rows(lab, recordings.TINY)


def build(lab: Lab) -> Iterator[Row]:
    return rows(lab, recordings.GCC)


BENCHMARKS = [tiny, build]
