"""Finds circles of includes and calls, between C modules and between the subfolders of a layer."""
import re
from collections import defaultdict
from pathlib import Path
from typing import Callable, Iterator, NamedTuple

INCLUDE = re.compile(r'^\s*#\s*include\s*"(.*)"', re.MULTILINE)
COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""",
                                re.DOTALL)
FUNCTION = re.compile(r"^(\w[\w\s*]*?)\b(\w+)\([^;{}]*\)\n\{", re.MULTILINE)
CALL = re.compile(r"(?<![\w.>])(\w+)\(")


class Use(NamedTuple):
    """One file's need of another."""
    user: str
    used: str
    how: str


def find_includes(texts: dict[str, str]) -> Iterator[Use]:
    for path, text in texts.items():
        for header in INCLUDE.findall(text):
            for used in texts.keys() & {header, f"src/{header}", f"{Path(path).parent}/{header}"}:
                yield Use(path, used, f"includes {header}")


def find_calls(texts: dict[str, str]) -> Iterator[Use]:
    """Calls show the circles that includes hide, among files that share one header."""
    code = {path: COMMENT_OR_LITERAL.sub("", text)
            for path, text in texts.items() if path.endswith(".c")}
    defined = {path: FUNCTION.findall(text) for path, text in code.items()}
    homes = {name: path for path in code for head, name in defined[path]
             if "static" not in head.split() and name != "__attribute__"}
    for path, text in code.items():
        foreign = set(CALL.findall(text)) - {name for _, name in defined[path]}
        for name in sorted(foreign & homes.keys()):
            yield Use(path, homes[name], f"calls {name}() of {homes[name]}")


def module_of(path: str) -> str:
    return path.rpartition(".")[0]


def subfolder_of(path: str) -> str:
    """The subfolder of a layer that holds the file, such as "render/stat"; or ""."""
    parts = path.removeprefix("src/").split("/")
    return "/".join(parts[:2]) if len(parts) > 2 else ""


def shortest_circle(start: str, graph: dict[str, dict[str, Use]]) -> list[Use]:
    routes: dict[str, list[Use]] = {start: []}
    queue = [start]
    for node in queue:
        for successor, use in graph.get(node, {}).items():
            if successor == start:
                return [*routes[node], use]
            if successor not in routes:
                routes[successor] = [*routes[node], use]
                queue.append(successor)
    return []


def find_circles(uses: list[Use], node_of: Callable[[str], str]) -> set[tuple[Use, ...]]:
    graph: dict[str, dict[str, Use]] = defaultdict(dict)
    for use in uses:
        if node_of(use.user) != node_of(use.used):
            graph[node_of(use.user)].setdefault(node_of(use.used), use)
    return {tuple(sorted(circle)) for node in graph if (circle := shortest_circle(node, graph))}


def find_faults() -> Iterator[str]:
    """Reads the whole tree, since a change to one file can close a circle through any other."""
    texts = {str(path): path.read_text()
             for top in ("src", "cli") for path in sorted(Path(top).rglob("*.[ch]"))}
    includes, calls = list(find_includes(texts)), list(find_calls(texts))
    between_files = find_circles(includes, module_of) | find_circles(calls, module_of)
    inner = [use for use in includes + calls if subfolder_of(use.user) and subfolder_of(use.used)]
    between_folders = find_circles(inner, subfolder_of)
    for what, circles in (("files", between_files), ("subfolders", between_folders)):
        for circle in sorted(circles):
            steps = "; ".join(f"{use.user} {use.how}" for use in circle)
            yield f"{circle[0].user}:1: a circle of {what}: {steps}"
