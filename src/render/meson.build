render_sources += files(
  'events.c',
  'frame_name.c',
  'stack_tree.c',
  'memory.c',
  'trace.c',
)
subdir('stat')
subdir('script')
subdir('report')
subdir('export')
subdir('flame')
subdir('annotate')
subdir('tracing')
