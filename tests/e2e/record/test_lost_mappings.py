"""Code whose mapping was lost or hidden has an address, and all other code keeps its name."""
import pathlib
import shutil
import struct

import pytest

import made_up_user
import recording
import support
from made_up_user import KERNEL_MODE

PLUGINS, ROUNDS = 8, 250
UNKNOWN = "[unknown]"


def library(build, function):
    return build("plugins.c", "-shared", "-fPIC", f"-DPLUGIN={function}")


@pytest.mark.perf_events
def test_plugins_that_come_and_go_while_the_recorder_is_stopped(build):
    for number in range(PLUGINS):
        shutil.copy(library(build, f"work{number}"), f"plugin{number}.so")
    shutil.copy(library(build, "in_resident"), "resident.so")
    program = build("plugins.c", library(build, "in_needed"), "-ldl")
    with recording.recorder("-e", "cpu-clock:u", "-F", 2000, "--", "taskset", "-c", 0, program,
                            PLUGINS, ROUNDS) as recorder:
        def run_phase():
            print(file=recorder.process.stdin, flush=True)
            recorder.process.stdout.readline()
        recorder.process.stdout.readline()
        with recorder.frozen():
            run_phase()
        recorder.command("snapshot")
        run_phase()
        assert "lost" in recorder.end()
    found = recording.functions()
    whole = found["in_program"]
    assert 0.8 < found["in_needed"] / whole < 1.2
    assert 0.55 < found["in_resident"] / whole < 0.95, found
    for number in range(PLUGINS):
        assert 0.4 < found[f"work{number}"] * PLUGINS / whole < 1.35, found


@pytest.fixture
def made(build):
    """A recording in which `leaf` is at `made.leaf`, and two copies of the program to map."""
    program = made_up_user.Program(build("callers.c", "-no-pie"))
    made = made_up_user.Recording()
    made.leaf = program.start("leaf")
    made.files = [pathlib.Path(shutil.copy(program.path, name)).resolve() for name in "ab"]
    made.map(program.path)
    return made


def test_in_perfs_recording_a_loss_takes_only_the_names_of_what_gets_replaced(made):
    resident, plugin = 0x7f0000000000, 0x7f1000000000
    places = [made.leaf + start - 0x400000 for start in (0x400000, resident, plugin)]

    def sample_each():
        for ip in places:
            made.sample(ip)
    made.map(made.files[0], resident)
    made.map(made.files[0], plugin)
    made.lose()
    sample_each()
    made.map(made.files[1], plugin)
    sample_each()
    made.lose()
    sample_each()
    made.map(made.files[0], plugin)
    sample_each()
    assert made.names() == ["leaf"] * 8 + [UNKNOWN] + ["leaf"] * 3


def test_a_child_may_have_execed_in_a_loss_if_its_siblings_do(made):
    made.fork(11)
    made.lose()
    made.sample(made.leaf, pid=11)
    made.exec(11)
    made.fork(12)
    made.lose()
    made.sample(made.leaf, pid=12)
    made.sample(made.leaf)
    assert made.names() == ["leaf", UNKNOWN, "leaf"]


def add_ksymbol(made, start, name, flags=0):
    made.add(17, struct.pack("<QIHH", start, 4096, 1, flags) + name + b"\0")


@pytest.mark.parametrize("hidden", ["ksymbol", "module"])
def test_kernel_code_at_a_hidden_address_names_nothing(hidden):
    made = made_up_user.Recording()
    if hidden == "ksymbol":
        add_ksymbol(made, 0, b"bpf_trampoline_1")
    else:
        made.map("/lib/modules/fat.ko", 0, 4096, pid=-1, misc=KERNEL_MODE)
    add_ksymbol(made, 0xffffffffc0000000, b"bpf_prog_shown")
    for ip in (0xffffffff84a00100, 0xffffffffc0300300, 0xffffffffc0000010):
        made.sample(ip, misc=KERNEL_MODE)
    assert made.names() == [UNKNOWN, UNKNOWN, "bpf_prog_shown"]
    places = support.tacho("script", "-i", "made.data", "-G", "-F", "ip,dso").stdout
    assert places.count("[kernel.kallsyms]") == 2
