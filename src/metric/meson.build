core_sources += files(
  'builtin.c',
  'evaluate.c',
  'expression.c',
  'file.c',
  'library.c',
  'link.c',
  'metric.c',
  'schedule.c',
  'source.c',
)
