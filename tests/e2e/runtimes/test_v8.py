"""JavaScript's own frames, in the machine's node and in each program of TACHO_TEST_NODE."""
import collections
import json
import os
import pathlib
import platform
import re
import shutil
import subprocess

import pytest

import host
import support
from recording import record, recorder
from stacks import assert_true, share
from support import CASES, peer, run

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="read only on x86-64")

NODES = [*filter(None, os.environ.get("TACHO_TEST_NODE", "").split(":"))]
OPTIONS = ("-e", "cpu-clock", "-g")
SHAPES, SPLIT = CASES / "shapes.js", CASES / "split.js"
FRAME = re.compile(r"(?m)^\t *[0-9a-f]+ (.*) \((.*)\)(?:\n  (\S.*))?")

Frame = collections.namedtuple("Frame", "name dso source")


@pytest.fixture(scope="module", params=[None, *NODES], ids=lambda path: path or "default")
def node(request):
    return request.param or peer("node")


def samples_read(tacho=support.tacho, all_threads=False):
    """Each sample's frames, outermost first, from the first that has JavaScript in it."""
    text = tacho("script", "-i", "perf.data", "-F", "pid,tid,ip,sym,dso,srcline",
                 "--no-inline").stdout
    samples = [[Frame(*found) for found in reversed(FRAME.findall(block))]
               for block in text.split("\n\n")
               if block.strip() and (all_threads or re.match(r"\s*(\d+)/\1\b", block))]
    first = next((i for i, sample in enumerate(samples) if scripted(sample)), 0)
    return samples[first:]


def scripted(sample):
    return [frame for frame in sample if frame.dso == "[javascript]"]


def names(samples):
    return [";".join(frame.name for frame in sample) for sample in samples]


def script_names(samples):
    return names(map(scripted, samples))


def shapes(node, *words, flags=()):
    record(*OPTIONS, "--", node, *flags, SHAPES, *words)
    return samples_read(all_threads=True)


def place(path, text):
    number = next(n for n, line in enumerate(path.read_text().splitlines(), 1) if text in line)
    return f"{path.name}:{number}"


def assert_reached(samples, *callers):
    """spin() was reached through each of these, and hardly ever in another way."""
    found = script_names(samples)
    patterns = [f"(?:^|;){caller};spin$" for caller in callers]
    for pattern in patterns:
        assert sum(bool(re.search(pattern, stack)) for stack in found) >= 10, (
            pattern, collections.Counter(found).most_common(8))
    assert share(found, "|".join(patterns), "spin$") >= 0.995


TIERS = {
    "as it is": ([], 60),
    "interpreted": (["--no-opt", "--no-maglev", "--no-sparkplug"], 25),
    "baseline": (["--always-sparkplug", "--no-opt", "--no-maglev"], 30),
    "maglev": (["--no-turbofan", "--maglev"], 60),
}


def is_before_20(node):
    return int(run(node, "-p", "parseInt(process.versions.node)").stdout) < 20


def tier_flags(node, tier):
    if not is_before_20(node):
        return TIERS[tier][0]
    if tier == "maglev":
        pytest.skip("this V8 has no Maglev")
    return [flag for flag in TIERS[tier][0] if flag != "--no-maglev"]


@pytest.mark.parametrize("tier", TIERS)
def test_time_is_split_as_it_is_spent(node, tier):
    record(*OPTIONS, "--", node, *tier_flags(node, tier), SPLIT, TIERS[tier][1])
    samples = samples_read()
    mixed = names(samples)
    assert share(mixed, "^_start;") >= 0.95
    assert share(mixed, r"\._compile;\(anonymous\);main;(parse|render);leaf", ";leaf") >= 0.995
    parse = share(mixed, ";parse;", ";leaf")
    assert parse / (1 - parse) == pytest.approx(3, 0.1)
    assert_true(mixed, r";main;pack;syncBufferWrapper;.*;processChunkSync;.*;deflate", ";deflate")
    assert share(mixed, r"Builtins_(\w+Handler|InterpreterEntry|JSEntry|CEntry)", ";leaf") <= 0.005

    sources = collections.defaultdict(collections.Counter)
    for frame in (frame for sample in samples for frame in scripted(sample)):
        sources[frame.name][frame.source] += 1
    for function, text in ("leaf", "x * 31"), ("parse", "3 * n"), ("main", "total +="):
        assert sources[function][place(SPLIT, text)] > 0.9 * sources[function].total()


def test_the_interpreter_is_kept_on_request(node):
    record(*OPTIONS, "--interpreter-frames", "--", node, *tier_flags(node, "interpreted"),
           SPLIT, 15)
    # The trampoline that runs the function, and the handler of a bytecode.
    assert_true([";".join("js" if frame.dso == "[javascript]" else "native" for frame in
                          sample[[frame.name for frame in sample].index("parse"):])
                 for sample in samples_read() if "parse;leaf" in script_names([sample])[0]],
                "^js;native;js;native;native")


def test_each_kind_of_function(node):
    samples = shapes(node, "classes", "generators", "awaits", "alphabets", "builtins", "deep")
    assert_reached(samples, "classes;open;Account", "classes;open;get total",
                   r"classes;handlers\.inferred", "generators;next;produce", "fetch",
                   "alphabets;größe;𠮷", "builtins;sort;compare", "deep(;descend){701}")
    assert_true(names(samples), "^_start;.*Microtask.*;fetch;spin", ";fetch;")


def test_code_that_is_no_function(node):
    samples = shapes(node, "patterns", "assembly")
    found = names(samples)
    name = r"\[unknown\]" if is_before_20(node) else r"\(regexp\)"
    assert share(found, rf"^_start;.*;main;patterns;(.*;)?{name}", ";patterns") > 0.3
    in_wasm = [sample for sample in samples if sample[-1].dso.startswith(("[JIT]", "/tmp/perf-"))]
    assert share(names(in_wasm), "^_start;.*;main;assembly;", "^(?!.*;patterns)") > 0.8


@pytest.mark.threads
def test_a_worker_has_its_own_frames(node):
    assert_reached(shapes(node, "threads"), "main;threads;left", r"\(anonymous\);right")


def test_in_namespaces_of_its_own(node):
    host.need_root()
    record(*OPTIONS, "--", "unshare", "--pid", "--mount-proc", "--fork", node, SHAPES, "alphabets")
    assert_reached(samples_read(), "alphabets;größe;𠮷")


@pytest.mark.usefixtures("undisturbed")
def test_its_owner_attaches_to_a_running_program(node, user):
    support.need_public(node)
    with user.start(node, SHAPES, "untilTold", stdin=subprocess.PIPE) as program:
        program.stdout.readline()
        with recorder("-g", "-p", program.pid, start=user.start) as running:
            program.communicate("\n")
            running.end()
    assert_reached(samples_read(user.tacho), "open;Account", "open;get total",
                   r"handlers\.inferred")


@pytest.mark.parametrize("flags", [[], ["--always-sparkplug"]], ids=["interpreted", "baseline"])
def test_what_is_freed_or_moved_lends_no_name_to_the_next(node, flags):
    samples = shapes(node, "reuse", flags=["--expose-gc", "--stress-compaction", *flags])
    found = script_names(samples)
    assert share(found, r"reuse;made_\d\d([13579];odd|[02468];even)", ";(odd|even);") == 1
    made = {(caller.name, caller.source) for sample in map(scripted, samples)
            for caller, callee in zip(sample, sample[1:]) if callee.name in ("odd", "even")}
    assert len(made) > 100
    assert made == {(name, f"made.js:{name[-3:]}") for name, _ in made}
    # The collector moves the functions of the very stack that called it.
    assert_true(names(samples), "^_start;.*;main;reuse;", "GCExtension::GC.*MarkCompact")


def test_a_call_from_discarded_code_keeps_its_line_and_its_inlined_function(node):
    samples = shapes(node, "discarded", flags=["--allow-natives-syntax"])
    assert_reached(samples, "round;guess;inner;change")
    assert {scripted(sample)[-4].source for sample in samples
            if script_names([sample])[0].endswith("change;spin")} == {"guess.js:5"}


def test_a_module_as_users_save_it(node, scratch):
    path = scratch / "my café.mjs"
    path.write_bytes("\ufeff// 計算\r\nfunction hot() {\r\n  let x = 1;\r\n"
                     "  for (let i = 0; i < 8e7; i++) x = (x * 31 + 7) % 1000003;\r\n"
                     "  return x;\r\n}\r\nhot();\r\n".encode())
    record(*OPTIONS, "--", node, path)
    places = collections.Counter(tuple(frame.source for frame in scripted(sample)[-2:])
                                 for sample in samples_read())
    assert places.most_common(1)[0][0] == ("my café.mjs:7", "my café.mjs:4")
    assert "x * 31 + 7" in support.tacho("annotate", "-i", "perf.data", "--stdio", "hot").stdout


def inclusive_shares(weighted_stacks, root):
    totals = collections.Counter()
    for stack, weight in weighted_stacks:
        totals.update(dict.fromkeys(stack if root in stack else (), weight))
    return {name: total / totals[root] for name, total in totals.items()}


def own_profile_stacks(path):
    nodes = {entry["id"]: entry for entry in json.loads(path.read_text())["nodes"]}
    pending = [(1, ())]
    for number, callers in pending:
        stack = (*callers, nodes[number]["callFrame"]["functionName"])
        pending += [(child, stack) for child in nodes[number].get("children", ())]
        yield stack, nodes[number]["hitCount"]


def test_the_typescript_compiler_makes_only_the_calls_in_its_source(node, scratch):
    tsc = pathlib.Path(peer("tsc")).resolve().parents[1] / "lib/tsc.js"
    (scratch / "a.ts").write_text("export const a: number[] = [1, 2].map(x => x * 2);\n")
    record(*OPTIONS, "--", node, "--cpu-prof", "--cpu-prof-name=own.json", tsc, "--noEmit", "a.ts")
    samples = samples_read()
    assert share(names(samples), "^_start;") >= 0.95

    # A function whose name stands only before parentheses can be called from nowhere else.
    source = tsc.read_text()
    lines = source.split("\n")
    direct = set(re.findall(r"function (\w+)\(", source))
    direct -= set(re.findall(r"\b(\w+)\b(?!\()", source))
    calls = [[(caller, callee) for caller, callee in zip(sample, sample[1:])
              if callee.name in direct and callee.source.startswith("tsc.js:")]
             for sample in samples]
    wrong = [[(caller, callee) for caller, callee in stack
              if not caller.source.startswith("tsc.js:")
              or f"{callee.name}(" not in lines[int(caller.source.partition(":")[2]) - 1]]
             for stack in calls]
    assert sum(map(len, calls)) > 5000
    assert sum(map(bool, wrong)) < len(samples) / 200, collections.Counter(sum(wrong, []))

    # Node's own profiler samples by the clock on the wall, so the two agree only roughly.
    root = "performCompilation"
    ours = inclusive_shares((([frame.name for frame in sample], 1) for sample in samples), root)
    theirs = inclusive_shares(own_profile_stacks(scratch / "own.json"), root)
    large = {name for name, part in theirs.items() if part > 0.2 and name in direct}
    assert len(large) > 10
    assert {name: ours.get(name) for name in large} == pytest.approx(
        {name: theirs[name] for name in large}, abs=0.2)


def patched(node, folder, symbol, value):
    """The command of a node whose V8 has another value in the symbol."""
    library = re.search(r"libnode\S+ => (\S+)", run("ldd", node).stdout)
    binary = pathlib.Path(shutil.copy(library[1] if library else node, folder))
    address = int(re.search(rf"(?m)^(\w+) \w {symbol}", run("nm", "-D", binary).stdout)[1], 16)
    start, offset = (int(word, 16) for word in re.search(
        r"\.data +PROGBITS +(\w+) (\w+)", run("readelf", "-SW", binary).stdout).groups())
    with binary.open("r+b") as file:
        file.seek(address - start + offset)
        file.write(value.to_bytes(4, "little"))
    return ["env", f"LD_PRELOAD={binary}", node] if library else [binary]


@pytest.mark.parametrize("symbol, value, reason", [
    ("v8dbg_SmiShiftSize", 1, "compresses pointers"),
    ("v8dbg_off_fp_function", 0, "has no usable v8dbg_off_fp_function"),
    ("v8dbg_type_SharedFunctionInfo__", 1000, "not laid out as its version has them"),
], ids=["build", "constant", "layout"])
def test_what_is_not_known_gives_native_frames_and_one_note(scratch, symbol, value, reason):
    command = patched(peer("node"), scratch, symbol, value)
    messages = record(*OPTIONS, "--", *command, SHAPES, "classes").stderr
    assert messages.count("JavaScript shows native frames only") == 1 and reason in messages
    samples = samples_read()
    assert not any(map(scripted, samples))
    assert share(names(samples), "^_start;.*Execution::") > 0.6


def test_an_unknown_version_is_named_in_the_note(scratch):
    # V8 would refuse its own snapshot, so this node is held at the reading of a file.
    command = patched(peer("node"), scratch, "_ZN2v88internal7Version6minor_E", 99)
    os.mkfifo("options")
    with support.start(*command, "--openssl-config=options", "-e", "0") as program:
        with open("options", "w"):
            messages = record(*OPTIONS, "-p", program.pid, "--", "sleep", 0.3).stderr
    assert re.search(r"JavaScript shows native frames only: V8 \d+\.99 is not known", messages)
