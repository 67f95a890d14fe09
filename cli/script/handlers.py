"""Runs a script with perf's handlers on the lines of `tacho script --json`, which fd 3 gives."""
import collections
import errno
import functools
import inspect
import json
import os
import re
import sys
import types
from typing import Any, Callable

SECOND = 1_000_000_000
Row = dict[str, Any]


def autodict() -> "collections.defaultdict[Any, Any]":
    return collections.defaultdict(autodict)


def add_stats(table: dict[Any, Any], key: Any, value: float) -> None:
    low, high, mean, count = table.get(key) or (value, value, value, 0)
    mean = (mean * count + value) / (count + 1)
    table[key] = (min(low, value), max(high, value), mean, count + 1)


def modules_provide() -> None:
    """The helpers that scripts import from perf's own folder."""
    helpers: dict[str, Row] = {
        "perf_trace_context": {
            "common_pc": lambda context: context.get("common_preempt_count", 0),
            "common_flags": lambda context: context.get("common_flags", 0),
            "common_lock_depth": lambda context: context.get("common_lock_depth", -1)},
        "Core": {
            "autodict": autodict,
            "flag_str": lambda _event, _field, value: hex(value),
            "symbol_str": lambda _event, _field, value: str(value)},
        "Util": {
            "NSECS_PER_SEC": SECOND,
            "FUTEX_WAIT": 0,
            "FUTEX_WAKE": 1,
            "FUTEX_PRIVATE_FLAG": 128,
            "FUTEX_CLOCK_REALTIME": 256,
            "FUTEX_CMD_MASK": ~(128 | 256),
            "add_stats": add_stats,
            "avg": lambda total, count: total / count,
            "clear_term": lambda: print("\x1b[H\x1b[2J"),
            "nsecs": lambda secs, nsecs: secs * SECOND + nsecs,
            "nsecs_secs": lambda nsecs: nsecs // SECOND,
            "nsecs_nsecs": lambda nsecs: nsecs % SECOND,
            "nsecs_str": lambda nsecs: f"{nsecs // SECOND:5}.{nsecs % SECOND:09}",
            "strerror": lambda number: errno.errorcode.get(abs(number), str(number)),
            "syscall_name": str}}
    # A script in perf's own folder finds the rest there. Copies of them import EventClass unused.
    root = os.environ.setdefault("PERF_EXEC_PATH", os.path.dirname(os.path.dirname(sys.path[0])))
    if not os.path.isdir(f"{root}/scripts/python/Perf-Trace-Util"):
        helpers["EventClass"] = {}
    for name, members in helpers.items():
        sys.modules[name] = types.ModuleType(name)
        vars(sys.modules[name]).update(members)


def frame_of(frame: Row) -> Row:
    ip = int(frame["ip"], 16)
    made: Row = {"ip": ip}
    if "symbol" in frame:
        start = ip - frame.get("symoff", 0)
        made["sym"] = {"name": frame["symbol"], "start": start, "end": start + frame.get("size", 0),
                       "binding": 0}
        made["sym_off"] = ip - start
    if "dso" in frame:
        made["dso"] = frame["dso"]
    return made


def parameters_of(row: Row) -> Row:
    sample = {"pid": row["pid"], "tid": row["tid"], "cpu": row.get("cpu", -1),
              "time": row["timestamp"], "period": row["period"], "weight": row.get("weight", 0),
              "datasrc": int(row.get("data_src", "0"), 16)}
    sample.update({key: int(row.get(key, "0"), 16) for key in ("ip", "addr", "phys_addr")})
    leaf = row["callchain"][0]
    return {"ev_name": row["event"], "attr": b"", "raw_buf": b"", "sample": sample,
            "comm": row["comm"],
            **{key: leaf[key] for key in ("dso", "symbol", "symoff") if key in leaf},
            "callchain": [frame_of(frame) for frame in row["callchain"] if row["has_stack"]],
            "brstack": [{**branch, "from": int(branch["from"], 16), "to": int(branch["to"], 16)}
                        for branch in row.get("brstack", [])]}


@functools.cache
def arity(handler: Callable[..., Any]) -> int:
    return len(inspect.getfullargspec(handler).args)


def tracepoint_handle(script: Row, row: Row) -> None:
    """A handler takes the sample's parameters too if it has room for them."""
    name = re.sub(r"\W", "_", row["tracepoint"].replace(":", "__"))
    parameters = parameters_of(row)
    fields = {key: value for key, value in row["fields"].items() if not key.startswith("common_")}
    common = {"common_cpu": row.get("cpu", -1), "common_s": row["timestamp"] // SECOND,
              "common_ns": row["timestamp"] % SECOND, "common_pid": row["tid"],
              "common_comm": row["comm"], "common_callchain": parameters["callchain"]}
    if name in script:
        handler, arguments = script[name], [name, row["fields"], *common.values(), *fields.values()]
    elif "trace_unhandled" in script:
        handler, arguments = script["trace_unhandled"], [name, row["fields"], {**common, **fields}]
    else:
        return
    handler(*arguments, *([parameters] if arity(handler) > len(arguments) else []))


def main() -> None:
    del sys.argv[0]
    sys.path[0] = os.path.dirname(os.path.abspath(sys.argv[0]))
    modules_provide()
    script: Row = {"__name__": "__main__", "__file__": sys.argv[0]}
    with open(sys.argv[0], "rb") as source:
        exec(compile(source.read(), sys.argv[0], "exec"), script)
    script.get("trace_begin", lambda: None)()
    with open(3, encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            if "tracepoint" in row:
                tracepoint_handle(script, row)
            elif "process_event" in script:
                script["process_event"](parameters_of(row))
    script.get("trace_end", lambda: None)()


main()
