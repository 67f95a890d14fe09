render_sources += files(
  'describe.c',
  'describe_statistics.c',
  'prometheus.c',
  'trace.c',
)
subdir('stat')
subdir('script')
subdir('report')
subdir('export')
subdir('perfetto')
subdir('flame')
subdir('annotate')
subdir('tracing')
subdir('why')
