core_sources += files(
  'host_info.c',
  'machine_sections.c',
  'off_cpu.c',
  'recorder.c',
  'rotation.c',
  'task_table.c',
  'wait_sums.c',
)
