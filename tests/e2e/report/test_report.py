"""`tacho report` on recordings whose samples are known exactly."""
import json
import os
import pty
import re
import struct
import subprocess

import pytest

import made_up
import support
from made_up import Recording
from support import tacho


@pytest.fixture
def program():
    return (Recording()
            .add("main parse leaf", 45).add("main parse", 10).add("main render leaf", 25, cpu=1)
            .add("main walk walk walk", 12).add("start walk", 8, comm="helper", pid=20, tid=21))


def lines(recording, *options):
    return tacho("report", "-q", *recording.words, *options).stdout.rstrip("\n").splitlines()


def rows(recording, *options):
    return [[field.strip() for field in line.split("|")]
            for line in lines(recording, "-t|", "-g", "none", *options)]


def as_json(recording, *options):
    return json.loads(tacho("report", "--json", *recording.words, *options).stdout)


def counts(recording, key, *options):
    return {row[key]: row["samples"] for row in
            as_json(recording, "--no-children", "-s", key, *options)["events"][0]["rows"]}


def test_the_head_and_the_columns(program):
    output = tacho("report", *program.words, "-g", "none", "-n", "--percent-limit", "50").stdout
    assert output.splitlines()[3:] == [
        "# Total Lost Samples: 0",
        "#",
        "# Samples: 100  of event 'cpu-clock'",
        "# Event count (approx.): 100000",
        "#",
        "# Children      Self       Samples  Command  Shared Object      Symbol    ",
        "# ........  ........  ............  .......  .................  ..........",
        "#",
        "    92.00%     0.00%             0  app      [kernel.kallsyms]  [k] main",
        "    70.00%    70.00%            70  app      [kernel.kallsyms]  [k] leaf",
        "    55.00%    10.00%            10  app      [kernel.kallsyms]  [k] parse",
        "", ""]


def test_recursion_counts_once(program):
    assert ["20.00%", "20.00%", "[k] walk"] in rows(program, "-s", "sym")


@pytest.mark.parametrize("options, wanted", [
    ("-S leaf -g graph", """\
            |
            ---leaf
               |
               |--45.00%--parse
               |          main
               |
                --25.00%--render
                          main
"""),
    ("-S leaf -g fractal,40,caller", """\
            |
            ---main
               |
               |--64.29%--parse
               |          leaf
                --35.71%--[...]
"""),
    ("-S leaf -g flat,30,period", """\
           45000
                leaf
                parse
                main
"""),
    ("-S leaf -G -g folded,count", "45 main;parse;leaf\n25 main;render;leaf\n"),
    ("-S leaf -g folded,0,1", "45.00% leaf;parse;main\n"),
    ("-S leaf -g folded,address --max-stack 2", "45.00% leaf +8;parse +8\n"
                                                "25.00% leaf +8;render +8\n"),
    ("-S leaf --ignore-callees ^(parse|render)$ -g folded,count", "45 parse;main\n"),
])
def test_call_graph_styles(program, options, wanted):
    drawn = lines(program, "--no-children", *options.split())
    wanted = wanted.splitlines()
    assert [line.rstrip() for line in drawn[1:1 + len(wanted)]] == wanted


def test_a_chain_that_others_extend_shows_only_its_own_samples(program):
    assert lines(program, "-c", "app", "-s", "comm", "-g", "folded,count")[1:] == [
        "45 main;parse;leaf", "25 main;render;leaf", "12 main;walk;walk;walk", "10 main;parse"]


def test_a_graph_of_any_depth_keeps_its_lines():
    recording = Recording()
    for depth in range(1, 50):
        recording.add(["down"] * depth + ["other"])
    drawn = lines(recording, "-s", "comm")
    assert drawn[-1].endswith("--2.04%--other") and drawn[-1].count("|") == 0
    assert max(line.count("|") for line in drawn) == 48


@pytest.mark.parametrize("key, wanted", [
    ("comm", {"app": 92, "helper": 8}),
    ("pid", {10: 92, 21: 8}),
    ("tid", {10: 92, 21: 8}),
    ("tgid", {10: 92, 20: 8}),
    ("cpu", {0: 75, 1: 25}),
    ("dso", {"[kernel.kallsyms]": 100}),
    ("time", {0: 99, 100_000_000: 1}),
    ("symoff", {"leaf+0x8": 70, "walk+0x8": 20, "parse+0x8": 10}),
])
def test_sort_keys(program, key, wanted):
    assert counts(program, key) == wanted


def test_parent(program):
    assert counts(program, "parent", "-p", "^(parse|render)") == {
        "parse": 55, "render": 25, "[other]": 20}
    assert counts(program, "symbol", "-p", "render", "-x") == {"leaf": 25}


@pytest.mark.parametrize("options, samples, whole", [
    ("-c helper", 8, 100), ("-c helper --percentage relative", 8, 8), ("--pid 20", 8, 100),
    ("--tid 10,99", 92, 100), ("-S parse,walk", 30, 100), ("-d [kernel.kallsyms]", 100, 100),
    ("-d libc.so.6", 0, 100), ("--symbol-filter ea", 70, 100), ("-C 1", 25, 25),
    ("--time 0.011,0.020", 10, 10), ("--time 25%/1,25%/4", 50, 50), ("-S file://names", 80, 100),
])
def test_filters(program, scratch, options, samples, whole):
    (scratch / "names").write_text("leaf\nparse\n")
    event, = as_json(program, *options.split())["events"]
    assert (sum(row["samples"] for row in event["rows"]), event["samples"]) == (samples, whole)


@pytest.mark.parametrize("text", [b"leaf \r\n\tparse\t\r\n", b" \nleaf\n\n  parse",
                                  b"\xef\xbb\xbfleaf\r\nparse\r\n"])
def test_a_list_of_names_may_have_blanks_and_a_byte_order_mark(program, scratch, text):
    (scratch / "names").write_bytes(text)
    event, = as_json(program, "-S", "file://names")["events"]
    assert sum(row["samples"] for row in event["rows"]) == 80


def test_an_empty_list_of_names_is_refused(program, scratch):
    (scratch / "names").write_text(" \n")
    result = tacho("report", *program.words, "-S", "file://names", status=1)
    assert "names lists no names" in result.stderr


def test_a_copy_of_kallsyms_may_have_the_line_ends_of_windows(program, scratch):
    words = program.words
    plain = tacho("report", *words).stdout
    kallsyms = scratch / "kallsyms"
    kallsyms.write_bytes(kallsyms.read_bytes().replace(b"\n", b"\r\n"))
    assert tacho("report", *words).stdout == plain and "[k] parse" in plain


def test_part_of_a_name_chooses_rows_with_their_whole_shares(program):
    assert rows(program, "-s", "sym", "r") == [
        ["55.00%", "10.00%", "[k] parse"], ["25.00%", "0.00%", "[k] render"],
        ["8.00%", "0.00%", "[k] start"]]
    assert "no sample" in tacho("report", *program.words, "absent").stderr


def test_a_name_can_be_typed_as_the_table_shortens_it():
    recording = Recording().add(["box<" + "argument," * 20 + "last>::open"], 3).add("other")
    row, = lines(recording, "-g", "none", "-F", "overhead,sym", "-S", "box<...>::open")
    assert row.split() == ["75.00%", "[k]", "box<...>::open"]


def test_children_keep_their_column_where_they_are_not_summed(program):
    assert rows(program, "--no-children", "-F", "overhead,overhead_children,sym")[0] == [
        "70.00%", "N/A", "[k] leaf"]


def test_a_pinned_key_loses_its_column_only_if_all_rows_agree(program):
    assert rows(program, "-c", "helper", "-S", "walk") == [
        ["8.00%", "8.00%", "[kernel.kallsyms]", "[k] walk"],
        ["8.00%", "0.00%", "[kernel.kallsyms]", "[k] start"]]


def test_fields_order_the_rows(program):
    assert rows(program, "--no-children", "-F", "sym,sample") == [
        ["[k] leaf", "70"], ["[k] parse", "10"], ["[k] walk", "20"]]
    assert lines(program, "--no-children", "-g", "none", "-s", "comm,sym", "-w", "0,2,6")[0] == (
        "    70.00%  ap  [k] le")


def test_json_holds_the_graph(program):
    main = as_json(program, "-g", "20")["events"][0]["rows"][0]
    assert (main["symbol"], main["samples_children"], main["overhead_children"]) == ("main", 92, 92)
    assert [(node["depth"], node["symbol"], node["samples"]) for node in main["graph"]] == [
        (0, "main", 92), (1, "parse", 55), (2, "leaf", 45), (1, "render", 25), (2, "leaf", 25)]


def test_names_stay_text():
    comm, symbol = "a\n\x1b[2J|\"", "f<a,b>;|</script>"
    recording = Recording().add(["main", symbol], comm=comm)
    assert rows(recording, "--no-children", "-s", "comm,sym", "-S", f"x,{symbol}") == [
        ["100.00%", 'a\\n\\x1b[2J."', "[k] f<a,b>;.</script>"]]
    assert lines(recording, "--no-children", "-g", "folded,count")[1] == "1 f<a,b>:|</script>;main"
    row = as_json(recording, "--no-children")["events"][0]["rows"][0]
    assert (row["comm"], row["symbol"]) == (comm, symbol)


def test_long_template_names_are_shortened_unless_asked_whole():
    name = "sort<" + "vector<" * 20 + "int" + ">" * 21
    recording = Recording().add([name])
    short = "\n".join(lines(recording))
    assert name not in short and "sort<vector<" in short
    assert name in lines(recording, "--full-names")[0]
    assert counts(recording, "symbol") == {name: 1}


def test_branches():
    predicted, missed = 2 | 7 << 4, 1 | 30 << 4
    recording = Recording(fields=made_up.BRANCHES).add(
        "main", 4, branches=[("main", "leaf", predicted)] * 3 + [("leaf", "main", missed)])
    assert rows(recording) == [["75.00%", "app", "[kernel.kallsyms]", "[k] main", "[k] leaf", "7"],
                               ["25.00%", "app", "[kernel.kallsyms]", "[k] leaf", "[k] main", "30"]]
    assert counts(recording, "mispredict") == {"N": 12, "Y": 4}
    assert counts(recording, "symbol", "--no-branch-stack") == {"main": 4}


def test_weights_and_memory():
    l1_hit, l3_hit = 2 | (0x02 | 0x08) << 5, 2 | (0x02 | 0x40) << 5
    recording = (Recording(fields=made_up.MEMORY)
                 .add("load", 3, weights=(10, 4, 7), source=l1_hit, address=0x1008)
                 .add("load", 1, weights=(90, 8, 3), source=l3_hit, address=0x1030))
    assert rows(recording, "--mem-mode", "-s", "mem") == [
        ["75.00%", "L3 hit"], ["25.00%", "L1 hit"]]
    assert counts(recording, "dcacheline") == {"[.] 0x0000000000001000": 4}
    assert counts(recording, "local_retire_lat") == {7: 3, 3: 1}
    assert counts(recording, "retire_lat") == {21: 3, 3: 1}
    assert rows(recording, "-F", "sym,weight1,ins_lat,retire_lat") == [
        ["[k] load", "30.0", "5.0", "6.0"]]


def test_events_apart_together_and_as_wall_time():
    recording = (Recording(events=[("cpu-clock", made_up.CPU_CLOCK),
                                   ("offcpu-time", made_up.BPF_OUTPUT),
                                   ("page-faults", made_up.PAGE_FAULTS)])
                 .add("main work", 4).add("main sleep", period=6000, event=1)
                 .add("main work", period=99, event=2))
    assert [(event["name"], event["period"]) for event in as_json(recording)["events"]] == [
        ("cpu-clock", 4000), ("offcpu-time", 6000), ("page-faults", 99)]
    assert rows(recording, "--group", "--group-sort-idx", "1", "--no-children", "-s", "sym") == [
        ["0.00% 100.00% 0.00%", "[k] sleep"], ["100.00% 0.00% 100.00%", "[k] work"]]
    assert rows(recording, "--wall", "-s", "sym") == [
        ["100.00%", "0.00%", "[k] main"], ["60.00%", "60.00%", "[k] sleep"],
        ["40.00%", "40.00%", "[k] work"]]


@pytest.mark.parametrize("options, status, message", [
    ("-s symbl", 129, "did you mean 'symbol'"), ("-s latency", 129, "not supported"),
    ("-s symbol_from", 129, "is for branches"), ("-g graf", 129, "-g does not take 'graf'"),
    ("-t .", 129, "cannot separate"), ("-w 1,x", 129, "list of widths"),
    ("--time 5,1", 129, "not a span"), ("-p (", 129, "not a regular expression"),
    ("--json --group", 129, "cannot be combined"), ("--percent-limit nan", 129, "0 to 100"),
    ("-b", 1, "record with -b"), ("--mem-mode", 1, "record with -d"),
    ("--wall", 1, "record with --off-cpu"),
])
def test_what_cannot_be_done_is_refused(program, options, status, message):
    result = tacho("report", *program.words, *options.split(), status=status)
    assert message in result.stderr and result.stdout == ""


def test_a_cut_file_gives_its_results_and_then_one_message(program):
    program.data = program.data[:-20]
    result = tacho("report", "--json", *program.words, status=2)
    assert json.loads(result.stdout)["events"][0]["samples"] == 99
    assert result.stderr.count("tacho: ") == 1


def test_the_head_says_what_has_no_name(program):
    head = tacho("report", "-i", program.save(), "--symfs", ".").stdout
    assert "# Note: 100 of 100 samples (100.0%) have no name" in head and "#   hint: " in head


def test_the_head_says_which_column_was_not_recorded(program):
    assert as_json(program, "-s", "sym,cpu,retire_lat")["notes"] == [
        {"message": "the samples hold nothing for the key 'retire_lat'", "hint": "record with -W"}]


def on_terminal(*words, **environment):
    leader, follower = pty.openpty()
    try:
        tacho(*words, stdout=follower, env={**os.environ, "TERM": "xterm", **environment})
        os.write(follower, b"END")
        shown = b""
        while not shown.endswith(b"END"):
            shown += os.read(leader, 65536)
        return shown.decode()
    finally:
        os.close(leader)
        os.close(follower)


def test_a_terminal_gets_the_pager_and_colour(program):
    words = ["report", "--stdio", "-g", "none", *program.words]
    paged = on_terminal(*words, TACHO_PAGER="sed s/leaf/PAGED/", PAGER="false")
    assert "[k] PAGED" in paged and "\x1b[31m" in paged
    plain = on_terminal(*words, TACHO_PAGER="no-such-pager", NO_COLOR="1")
    assert "[k] leaf" in plain and "\x1b" not in plain
    assert "[k] leaf" in tacho(*words, env={**os.environ, "TACHO_PAGER": "false"}).stdout


def test_a_closed_pipe_ends_quietly_and_a_full_disk_does_not(program):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing) as closed, open("/dev/full", "w") as full:
        assert tacho("report", *program.words, stdout=closed).stderr == ""
        assert "No space left" in tacho("report", *program.words, stdout=full, status=1).stderr


def test_standard_input(program):
    program.save()
    piped = support.run(support.TACHO, "report", "-q", "-s", "comm", "-g", "none",
                        input=program.data, errors=None, stderr=subprocess.STDOUT)
    assert piped.stdout.split()[:3] == [b"92.00%", b"92.00%", b"app"]


def test_a_note_says_how_many_samples_its_cause_explains(program):
    stray = made_up.record(9, struct.pack("<QQIIQQQQ", 1, 0x1000, 10, 10, 1, 0, 1000, 0), misc=2)
    program.data += stray * 10
    head = tacho("report", "-i", program.save(), "--symfs", ".").stdout
    assert re.search(r"110 of 110 samples \(100.0%\) have no name: .* \(100 of them\)\n", head)


def test_a_word_is_part_of_a_function(program):
    assert counts(program, "symbol", "al") == {"walk": 20}
    assert "with -i" in tacho("report", program.save(), status=129).stderr


def test_folded_chains_are_joined_by_the_separator():
    recording = Recording().add(["main", "pair<a,b>", "leaf"], 3)
    assert lines(recording, "--no-children", "-s", "comm", "-g", "folded,caller,count",
                 "-t,")[1] == "3 main,pair<a.b>,leaf"


def test_a_stack_keeps_at_least_one_frame(program):
    assert "--max-stack" in tacho("report", *program.words, "--max-stack=0", status=129).stderr


def test_counts_are_not_taken_for_an_empty_profile():
    tacho("stat", "record", "-o", "counts", "-e", "page-faults", "true")
    result = tacho("report", "-i", "counts")
    assert "tacho stat report" in result.stdout + result.stderr
