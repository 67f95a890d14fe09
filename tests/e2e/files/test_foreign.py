"""Corners of other tools' recordings, laid out byte by byte."""
import pathlib
import re
import struct

import pytest

import support
from made_up import Recording, record
from support import tacho

IP, TID, RAW, STACK_USER, CGROUP = 1 << 0, 1 << 1, 1 << 10, 1 << 13, 1 << 21
SOFTWARE, TRACEPOINT, FREQUENCY = 1, 2, 1 << 10
MMAP, SAMPLE, CGROUP_PATH = 1, 9, 19
ATTR, EVENT_TYPE, TRACING_DATA, BUILD_ID, FEATURE = 64, 65, 66, 67, 80
SPLIT, SPLIT_END, SIMPLEPERF_TRACING_DATA = 32772, 32773, 32777


def script(attr, records, *options):
    """`attr` is the type, the config, the period, the sampled fields and the flags."""
    kind, config, period, fields, flags = attr
    head = struct.pack("<IIQQQQQ", kind, 64, config, period, fields, 0, flags).ljust(64, b"\0")
    pathlib.Path("perf.data").write_bytes(
        b"PERFILE2" + struct.pack("<Q", 16) + record(ATTR, head) + b"".join(records))
    return tacho("script", "-q", "-i", "perf.data", *options).stdout.strip()


def sized(layout, data):
    return struct.pack(layout, len(data)) + data


def tracing_data(print_format):
    """One tracepoint, made:up, with the id 7 and two numbers."""
    text = ("name: up\nID: 7\nformat:\n"
            "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
            "\tfield:int sum;\toffset:4;\tsize:4;\tsigned:1;\n"
            "\tfield:int count;\toffset:8;\tsize:4;\tsigned:1;\n\n"
            f"print fmt: {print_format}\n")
    data = (b"\x17\x08\x44tracing0.6\0" + struct.pack("<BBI", 0, 8, 4096)
            + b"header_page\0" + bytes(8) + b"header_event\0" + bytes(8)
            + struct.pack("<II", 0, 1) + b"made\0" + struct.pack("<I", 1)
            + sized("<Q", text.encode()) + bytes(16))
    return data + bytes(-len(data) % 8)


def traced(formats):
    sample = record(SAMPLE, sized("<I", struct.pack("<Iii", 7, 42, 0)))
    return script((TRACEPOINT, 7, 1, RAW, 0), [*formats, sample], "-F", "event,trace")


@pytest.mark.parametrize("print_format, text", [
    ('"a/b %d%%", REC->sum / 2', "a/b 21%"),
    ('"%d", REC->sum % 0x10', "10"),
    ('"%d", REC->sum / REC->count', "sum=42 count=0"),
    ('"%d", REC->sum % 0', "sum=42 count=0"),
    ('"\\"%d", R/C->sum', "sum=42 count=0"),
])
def test_a_format_never_divides_by_zero(print_format, text):
    data = tracing_data(print_format)
    assert traced([record(TRACING_DATA, struct.pack("<I", len(data))), data]).endswith(" " + text)


def test_a_tracepoints_fields_are_keys():
    data = tracing_data('"%d %d", REC->sum, REC->count')
    samples = [record(SAMPLE, sized("<I", struct.pack("<Iii", 7, total, -1)))
               for total in (42, 5, 42)]
    script((TRACEPOINT, 7, 1, RAW, 0),
           [record(TRACING_DATA, struct.pack("<I", len(data))), data, *samples])
    for keys in ("sum,count", "up.sum,made:up.count"):
        text = tacho("report", "-qi", "perf.data", "-t,", "-F", "sample," + keys, "-s", keys).stdout
        assert sorted(text.replace(" ", "").split()) == ["1,5,-1", "2,42,-1"]
    for key in ("down.sum", "common_type"):
        assert key in tacho("report", "-i", "perf.data", "-s", key, status=129).stderr


def test_simpleperfs_split_records_are_joined():
    data = sized("<I", tracing_data('"sum is %d", REC->sum') + bytes(70000))
    whole = struct.pack("<IHH", SIMPLEPERF_TRACING_DATA, *divmod(8 + len(data), 65536)) + data
    pieces = [whole[at:at + 65527] for at in range(0, len(whole), 65527)]
    splits = [struct.pack("<IHH", SPLIT, 0, 8 + len(piece)) + piece for piece in pieces]
    assert traced([*splits, record(SPLIT_END, b"")]) == "made:up: sum is 42"


def field(number, value):
    """Of a protocol buffer; numbers and lengths are below 128."""
    if isinstance(value, int):
        return bytes([number << 3, value])
    return bytes([number << 3 | 2, len(value)]) + value


PLAIN = b"/absent.so\0" + struct.pack("<IQIQI", 2, 0x40, 1, 0x50, 16) + b"saved\0"
MESSAGE = (field(1, b"/absent.so") + field(2, 2) + field(3, 0x40)
           + field(4, field(1, 0x50) + field(2, 16) + field(3, b"saved")))


@pytest.mark.parametrize("feature, entry, names", [
    (128, PLAIN, ["saved+0x4", "[unknown]"]),
    (128, PLAIN + struct.pack("<Q", 0x30), ["[unknown]", "saved+0x4"]),
    (132, MESSAGE + field(6, field(1, 0x30)), ["[unknown]", "saved+0x4"]),
    (128, PLAIN[:-3], ["[unknown]"] * 2),
    (132, MESSAGE[:-3], ["[unknown]"] * 2),
], ids=["oldest", "plain", "message", "cut plain", "cut message"])
def test_simpleperfs_symbols_name_its_samples(feature, entry, names):
    records = [record(FEATURE, struct.pack("<Q", feature) + sized("<I", entry)),
               record(MMAP, struct.pack("<IIQQQ", 1, 1, 0x1000, 0x100, 0x20) + b"/absent.so\0", 2),
               *(record(SAMPLE, struct.pack("<QII", ip, 1, 1), 2) for ip in (0x1014, 0x1024))]
    text = script((SOFTWARE, 0, 1, IP | TID, 0), records, "-F", "ip,sym,symoff")
    assert text.split()[1::2] == names


@pytest.mark.parametrize("name, function", [
    ("perf_with_symbols_for_nonzero_minvaddr_dso.data", "memcpy"),
    ("perf_with_trace_offcpu.data", "RunFunction"),
    ("perf_with_tracepoint_event_dynamic_field.data", "do_sys_open"),
])
def test_simpleperfs_own_files_have_names(name, function):
    path = support.public_data("perfdata", "simpleperf", name)
    text = tacho("report", "-fq", "-i", path, "--no-children", "-g", "none", "-s", "sym").stdout
    assert re.match(rf" *(99|100)\.\d+% +\[.\] {function}\n", text)


def test_a_sample_without_a_period_counts_as_in_perf():
    sample = record(SAMPLE, bytes(8))
    assert script((SOFTWARE, 0, 997, IP, FREQUENCY), [sample], "-F", "period") == "997"


def test_a_stack_copy_may_be_trimmed_to_half_a_word():
    sample = record(SAMPLE, sized("<Q", bytes(12)) + struct.pack("<Q", 12))
    assert script((SOFTWARE, 0, 5, STACK_USER, 0), [sample], "-F", "period") == "5"


def test_a_directory_brings_its_kallsyms():
    pathlib.Path("folder/kcore_dir").mkdir(parents=True)
    Recording("folder/data").add("from_elsewhere").save("folder/kcore_dir/kallsyms")
    assert "from_elsewhere" in tacho("script", "-i", "folder").stdout


def test_a_directory_that_lost_a_file_is_damaged():
    pathlib.Path("folder").mkdir()
    Recording("folder/data").add("main", 3).save()
    for name in ("data.0", "data.2"):
        pathlib.Path("folder", name).touch()
    result = tacho("script", "-q", "-F", "period", "-i", "folder", status=2)
    assert result.stdout.split() == ["1000"] * 3 and "'data.1'" in result.stderr


@pytest.mark.parametrize("kind", [ATTR, EVENT_TYPE, BUILD_ID, FEATURE])
def test_a_malformed_description_costs_no_samples(kind):
    recording = Recording().add("main")
    recording.data += record(kind, b"")
    result = tacho("script", "-q", "-F", "period", *recording.add("main").words, status=2)
    assert result.stdout.split() == ["1000"] * 2 and "malformed" in result.stderr


@pytest.mark.parametrize("tail, status", [
    ("Warning:\r\n\tcannot open \u2018x\u2019\n".encode(), 0), (b"\xff" * 64, 2),
], ids=["text", "erased"])
def test_only_text_may_follow_the_last_record(tail, status):
    recording = Recording().add("main")
    recording.data += tail
    result = tacho("script", "-F", "period", *recording.words, status=status)
    assert result.stdout.split() == ["1000"] and ("bytes of text" in result.stderr) == (status == 0)


def test_samples_have_their_cgroups_paths():
    records = [record(CGROUP_PATH, struct.pack("<Q", 5) + b"/web\0"),
               *(record(SAMPLE, struct.pack("<Q", number)) for number in (5, 5, 6))]
    text = script((SOFTWARE, 0, 1, CGROUP, 0), records, "-F", "cgroup")
    assert text.split() == ["/web", "/web", "unknown"]
    text = tacho("report", "-qi", "perf.data", "-F", "sample,cgroup").stdout
    assert text.split() == ["2", "/web", "1", "unknown"]
