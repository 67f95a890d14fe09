"""stat under --control and -D, and the plot that shows their periods."""
import contextlib
import os
import pathlib
import select
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest

import counts
import support

ACK = b"ack\n\0"
SVG = "{http://www.w3.org/2000/svg}"


class Driven:
    """A stat whose command takes page faults on request."""

    def __init__(self, tool, commands, acks):
        self.tool, self.commands, self.acks = tool, commands, acks

    def fault(self, number):
        print(number, file=self.tool.stdin, flush=True)
        assert self.tool.stdout.readline() == "\n"

    def send(self, text):
        os.write(self.commands, text.encode())

    def ask(self, command):
        self.send(command + "\n")
        assert select.select([self.acks], [], [], 30)[0], f"no ack for {command}"
        assert os.read(self.acks, 100) == ACK

    def finish(self):
        """Gives the counts and the messages."""
        messages = self.tool.communicate(timeout=30)[1]
        assert self.tool.returncode == 0, messages
        return pathlib.Path("out").read_text(), messages


@pytest.fixture
def drive(build):
    def start(*options, fifo=False):
        if fifo:
            for name in ("control", "ack"):
                os.mkfifo(name)
            commands, acks = os.open("control", os.O_RDWR), os.open("ack", os.O_RDWR)
            theirs, control = [], "fifo:control,ack"
        else:
            (reading, commands), (acks, writing) = os.pipe(), os.pipe()
            theirs, control = [reading, writing], f"fd:{reading},{writing}"
        tool = stack.enter_context(support.start(
            support.TACHO, "stat", "-x,", "-o", "out", "--control", control, *options, "sh", "-c",
            f"while read n; do {build('faults.c')} $n; echo; done", stdin=subprocess.PIPE,
            pass_fds=theirs))
        for descriptor in theirs:
            os.close(descriptor)
        return Driven(tool, commands, acks)

    with contextlib.ExitStack() as stack:
        yield start


@pytest.mark.parametrize("fifo", [False, True])
def test_counts_only_while_enabled(drive, fifo):
    run = drive("-D", "-1", "-e", "faults:u", fifo=fifo)
    run.fault(1000)
    run.ask("enable")
    run.fault(2000)
    run.ask("disable")
    run.fault(4000)
    text, messages = run.finish()
    assert counts.values(text) == [counts.faults(2000)]
    assert messages == "Events disabled\nEvents enabled\nEvents disabled\n"


def test_switches_one_event(drive):
    run = drive("-D", "-1", "-e", "faults:u,minor-faults:u")
    run.ask("enable minor-faults:u")
    run.fault(2000)
    run.ask("evlist")
    text, messages = run.finish()
    assert counts.values(text) == ["<not counted>", counts.faults(2000)]
    assert "Event minor-faults:u enabled\nfaults:u\nminor-faults:u\n" in messages


def test_each_switch_closes_an_interval(drive):
    run = drive("-I", "100000", "-e", "faults:u,duration_time")
    run.fault(1000)
    run.ask("disable")
    run.fault(2000)
    run.ask("enable")
    run.fault(4000)
    values = counts.values(run.finish()[0], before=["time"])
    assert values[0::2] == [counts.faults(1000, 2), "<not counted>", counts.faults(4000)]
    assert [duration > 0 for duration in values[1::2]] == [True, False, True]


def test_a_split_command_is_joined_and_an_unknown_one_reported(drive):
    run = drive("-D", "-1", "-e", "faults:u")
    run.send("frobnicate\nena")
    run.fault(1000)
    run.ask("ble")
    run.fault(2000)
    text, messages = run.finish()
    assert counts.values(text) == [counts.faults(2000)] and "frobnicate" in messages


def test_a_verb_needs_no_newline_unless_a_blank_follows_it(drive):
    run = drive("-D", "-1", "-e", "faults:u,minor-faults:u")
    run.send("enable ")
    assert not select.select([run.acks], [], [], 0.6)[0]
    run.ask("faults:u")
    run.send("ping")
    assert os.read(run.acks, 100) == ACK
    assert "Events enabled" not in run.finish()[1]


def test_a_controller_that_hangs_up_does_not_end_the_run(drive):
    run = drive("-e", "faults:u")
    os.close(run.acks)
    run.send("ping\n")
    os.close(run.commands)
    run.fault(1000)
    run.fault(2000)
    assert counts.values(run.finish()[0]) == [counts.faults(3000, 3)]


def test_unread_acks_do_not_block_the_run(drive):
    run = drive("-e", "faults:u")
    run.send("ping\n" * 30000)
    run.fault(1000)
    assert counts.values(run.finish()[0]) == [counts.faults(1000, 2)]


def test_stop_ends_the_run_with_its_counts(drive):
    run = drive("-e", "faults:u")
    run.fault(1000)
    run.ask("stop")
    run.tool.wait(30)
    assert counts.values(run.finish()[0]) == [counts.faults(1000, 2)]


def test_a_delay_leaves_out_the_start(drive):
    run = drive("-D", "100000", "-e", "faults:u")
    run.fault(1000)
    assert counts.values(run.finish()[0]) == ["<not counted>"]


def test_the_plot_has_each_event_and_figure_and_shades_the_pauses(drive):
    run = drive("-I", "5", "--plot", "plot.svg", "-e", "task-clock,faults:u,duration_time")
    for command in ("disable", "enable", "disable"):
        run.fault(2000)
        run.ask(command)
    run.finish()
    panels = ElementTree.parse("plot.svg").findall(f"{SVG}g")
    assert [panel.find(f".//{SVG}tspan").text for panel in panels] == [
        "task-clock", "CPUs utilized", "faults:u", "duration_time"]
    for panel in panels:
        assert len(panel.findall("*[@class='disabled']")) == 2
        assert "H" in panel.find("*[@class='line']").get("d")


def test_the_plot_keeps_names_as_text():
    open("<script>&'\x1b", "w").close()  # the title shows only arguments that name a file
    support.tacho("stat", "-I", "5", "--plot", "plot.svg", "true", "<script>&'\x1b")
    texts = "".join(ElementTree.parse("plot.svg").getroot().itertext())
    assert "'true <script>&'\\x1b'" in texts
