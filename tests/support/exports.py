"""Runs `tacho export` and reads what it wrote."""
import support
from made_up import CPU_CLOCK, PAGE_FAULTS

TWO_EVENTS = (("cpu-clock", CPU_CLOCK), ("page-faults:u", PAGE_FAULTS))


def export(form, *words, **options):
    return support.tacho("export", "--format", form, *words, **options)


def folded(*words):
    lines = [line.rsplit(" ", 1) for line in export("folded", *words).stdout.splitlines()]
    assert len(dict(lines)) == len(lines)
    return {stack: int(weight) for stack, weight in lines}


def pprof(*words):
    return support.run(support.peer("pprof"), "-symbolize=none", *words, "out.pb.gz").stdout
