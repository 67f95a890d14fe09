core_sources += files(
  'builtin.c',
  'definition.c',
  'evaluate.c',
  'expression.c',
  'file.c',
  'library.c',
  'link.c',
  'metric.c',
  'schedule.c',
  'source.c',
)
