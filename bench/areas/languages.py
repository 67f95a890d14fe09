"""What reading a language's frames costs the program"""
import re
import statistics
from typing import Iterator

from harness.lab import CASES, PROGRAMS, TACHO, Command, Failed, Lab, find, need, tools
from harness.table import Row, Target, percent


def time_taken(lab: Lab, name: str, program: Command, peers: dict[str, Command]) -> Row:
    """The share of the program's time that each takes, beyond what the machine takes anyway."""
    recorders: dict[str, Command] = {
        TACHO: [tools()[TACHO], "record", "-o", "perf.data", "-g", "--"], **peers}
    shares: dict[str, list[float]] = {label: [] for label in ["alone", *recorders]}
    for _ in range(5):
        for label, found in shares.items():
            output = lab.run(*recorders.get(label, []), *program, str(2 * lab.scale)).stdout
            if not (share := re.search(r"(?m)^\d[\d.eE-]*$", output)):
                raise Failed(f"under {label}, the program printed no figure:\n{output}")
            found.append(float(share[0]))
    alone = statistics.median(shares["alone"])
    return Row(f"Time taken from {name} under 50 frames, at 1 kHz", percent,
               {label: statistics.median(shares[label]) - alone for label in recorders},
               Target(high=0.06))


def python(lab: Lab) -> Iterator[Row]:
    peers: dict[str, Command] = {}
    if spy := find("py-spy"):
        # py-spy can fail to reap a program that it has launched, after a whole recording.
        record: Command = ["sh", "-c", '"$@"; test -s spy.txt', "sh", spy, "record", "-r", 1000,
                           "-f", "raw", "-o", "spy.txt"]
        peers = {"py-spy": [*record, "--"], "py-spy --native": [*record, "--native", "--"]}
    yield time_taken(lab, "Debian's Python", ["/usr/bin/python3", PROGRAMS / "stolen.py"], peers)
    if newer := find("python3.12"):
        yield time_taken(lab, "Python 3.12", [newer, PROGRAMS / "stolen.py"], peers)


def java(lab: Lab) -> Iterator[Row]:
    lab.run(need("javac"), "-d", lab.folder, PROGRAMS / "Stolen.java")
    yield time_taken(lab, "Java", [need("java"), "-cp", lab.folder, "Stolen"], {})


def node(lab: Lab) -> Iterator[Row]:
    yield time_taken(lab, "Node", [need("node"), CASES / "stolen.js"], {})


BENCHMARKS = [python, java, node]
