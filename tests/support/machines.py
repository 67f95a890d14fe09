"""Made-up sysfs trees, for hardware that is not here. tacho and perf read them at SYSFS_PATH."""
import json
import os
import pathlib

INTEL_FORMAT = {
    "event": "config:0-7", "umask": "config:8-15", "edge": "config:18", "pc": "config:19",
    "any": "config:21", "inv": "config:23", "cmask": "config:24-31", "ldlat": "config1:0-15",
    "frontend": "config1:0-23", "offcore_rsp": "config1:0-63", "snoop_rsp": "config1:0-63",
}
INTEL_EVENTS = {
    "cpu-cycles": "event=0x3c", "instructions": "event=0xc0",
    "ref-cycles": "event=0x00,umask=0x03", "mem-loads": "event=0xcd,umask=0x1,ldlat=3",
}
TOPDOWN_NAMES = ("retiring", "bad-spec", "fe-bound", "be-bound", "heavy-ops", "br-mispredict",
                 "fetch-lat", "mem-bound")
TOPDOWN_EVENTS = {
    "slots": "event=0x00,umask=0x4",
    **{f"topdown-{name}": f"event=0x00,umask={0x80 + at:#x}"
       for at, name in enumerate(TOPDOWN_NAMES)},
}
UNCORE_FORMAT = {
    "event": "config:0-7", "umask": "config:8-15,32-63", "edge": "config:18", "inv": "config:23",
    "thresh": "config:24-31",
}


class Machine:
    """A tree of `sockets` sockets with two cores of two threads each. `env` selects it."""

    def __init__(self, root, cpuid, sockets=1):
        self.root = pathlib.Path(root).resolve()
        self.cpuid = cpuid
        self.first_cpus = ",".join(str(4 * socket) for socket in range(sockets))
        for name in ("online", "present", "possible"):
            self.write(f"devices/system/cpu/{name}", f"0-{4 * sockets - 1}")
        self.write("devices/system/cpu/smt/active", 1)
        for cpu in range(4 * sockets):
            place = {"physical_package_id": cpu // 4, "die_id": 0, "core_id": cpu % 4 // 2}
            for name, value in place.items():
                self.write(f"devices/system/cpu/cpu{cpu}/topology/{name}", value)
        for name, number in (("software", 1), ("tracepoint", 2), ("breakpoint", 5)):
            self.pmu(name, number)

    @property
    def env(self):
        return {**os.environ, "SYSFS_PATH": str(self.root), "PERF_CPUID": self.cpuid}

    def write(self, path, value):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{value}\n")

    def pmu(self, name, number, formats=None, events=None, **files):
        """`events` may hold NAME.scale and the like; `files` are such as cpus and cpumask."""
        files = {"type": number, **files,
                 **{f"format/{term}": bits for term, bits in (formats or {}).items()},
                 **{f"events/{event}": terms for event, terms in (events or {}).items()}}
        for path, value in files.items():
            self.write(f"bus/event_source/devices/{name}/{path}", value)

    def uncore(self, name, number, formats=UNCORE_FORMAT, events=None):
        self.pmu(name, number, formats, events, cpumask=self.first_cpus)


def granite_rapids(root):
    machine = Machine(root, "GenuineIntel-6-AD-1", sockets=2)
    machine.pmu("cpu", 4, INTEL_FORMAT, {**INTEL_EVENTS, **TOPDOWN_EVENTS})
    machine.pmu("msr", 9, {"event": "config:0-63"}, {"tsc": "event=0x00", "smi": "event=0x04"})
    machine.uncore("power", 10, {"event": "config:0-7"}, {
        "energy-pkg": "event=0x02", "energy-pkg.scale": "2.3283064365386962890625e-10",
        "energy-pkg.unit": "Joules", "energy-pkg.per-pkg": "1"})
    for box in range(2):
        machine.uncore(f"uncore_imc_{box}", 20 + box, events={
            "cas_count_read": "event=0x05,umask=0xcf", "cas_count_read.scale": "6.103515625e-5",
            "cas_count_read.unit": "MiB"})
        machine.uncore(f"uncore_cha_{box}", 30 + box)
        machine.uncore(f"uncore_upi_{box}", 40 + box)
    machine.uncore("uncore_iio_0", 50, {**UNCORE_FORMAT, "ch_mask": "config:36-47",
                                        "fc_mask": "config:48-50"})
    machine.uncore("uncore_imc_free_running_0", 60, events={"dclk": "event=0xff,umask=0x10"})
    return machine


def meteor_lake(root):
    machine = Machine(root, "GenuineIntel-6-AA-4")
    machine.pmu("cpu_core", 4, INTEL_FORMAT, {**INTEL_EVENTS, **TOPDOWN_EVENTS}, cpus="0-1")
    machine.pmu("cpu_atom", 10, INTEL_FORMAT, INTEL_EVENTS, cpus="2-3")
    machine.pmu("msr", 9, {"event": "config:0-63"}, {"tsc": "event=0x00"})
    return machine


def zen4(root):
    machine = Machine(root, "AuthenticAMD-25-61-2")
    formats = {"event": "config:0-7,32-35", "umask": "config:8-15", "edge": "config:18",
               "inv": "config:23", "cmask": "config:24-31"}
    machine.pmu("cpu", 4, formats, {"cpu-cycles": "event=0x76", "instructions": "event=0xc0"})
    machine.uncore("amd_l3", 11, {
        "event": "config:0-7", "umask": "config:8-15", "enallslices": "config:46",
        "enallcores": "config:47", "sliceid": "config:48-50", "threadmask": "config:56-57"})
    machine.uncore("amd_df", 12, {"event": "config:0-7,32-37", "umask": "config:8-15,24-27"})
    machine.uncore("amd_umc_0", 13, {"event": "config:0-7", "rdwrmask": "config:8-9"})
    return machine


def neoverse_n2(root):
    machine = Machine(root, "0x00000000410fd490")
    machine.pmu("armv8_pmuv3_0", 8, {"event": "config:0-15", "long": "config1:0"},
                {"cpu_cycles": "event=0x0011", "inst_retired": "event=0x0008"},
                cpus="0-3", **{"caps/slots": "0x00000005"})
    return machine


def rk3588(root):
    """Two clusters, of which only the big one has stall_backend."""
    machine = Machine(root, "0x00000000412fd050")
    events = {"cpu_cycles": "event=0x0011", "inst_retired": "event=0x0008",
              "br_retired": "event=0x0021", "br_mis_pred": "event=0x0010",
              "l1d_cache": "event=0x0004", "l1d_cache_refill": "event=0x0003"}
    machine.pmu("armv8_cortex_a55", 8, {"event": "config:0-15"}, events, cpus="0-1")
    machine.pmu("armv8_cortex_a76", 9, {"event": "config:0-15"},
                {**events, "stall_backend": "event=0x0024"}, cpus="2-3")
    return machine


def write_tables(folder, machine, entries):
    """Makes tables in Linux's layout, with one file of these events or metrics for the machine."""
    model = pathlib.Path(folder, "x86", "model")
    model.mkdir(parents=True, exist_ok=True)
    (model.parent / "mapfile.csv").write_text(f"{machine.cpuid},v1,model,core\n")
    (model / "cache.json").write_text(json.dumps(entries))
