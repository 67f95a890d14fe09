core_sources += files(
  'filter.c',
  'time_spans.c',
)
