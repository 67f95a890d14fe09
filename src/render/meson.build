render_sources += files(
  'memory.c',
  'trace.c',
)
subdir('stat')
subdir('script')
subdir('report')
