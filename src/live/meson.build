core_sources += files(
  'early_pin.c',
  'live.c',
  'synthesize_cgroups.c',
  'synthesize_kernel.c',
  'synthesize_tasks.c',
  'tracing_data.c',
)
