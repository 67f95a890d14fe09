core_sources += files(
  'host_info.c',
  'machine_sections.c',
  'recorder.c',
  'retention.c',
  'rotation.c',
  'trace_store.c',
  'store.c',
)
