core_sources += files(
  'cpuid.c',
  'sysfs.c',
  'topology.c',
  'tracefs.c',
)
