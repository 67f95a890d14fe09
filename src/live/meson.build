core_sources += files(
  'call_copier.c',
  'early_pin.c',
  'live_source.c',
  'profiler.c',
  'prompt_walk.c',
  'synthesize_cgroups.c',
  'synthesize_kernel.c',
  'synthesize_tasks.c',
  'tracing_data.c',
  'wait_capture.c',
  'wait_look.c',
  'wait_watcher.c',
)
