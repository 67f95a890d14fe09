core_sources += files(
  'bpf.c',
  'cpuid.c',
  'sysfs.c',
  'topology.c',
  'tracefs.c',
)
