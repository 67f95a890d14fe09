core_sources += files(
  'arch.c',
  'attr_name.c',
  'attr_text.c',
  'encode.c',
  'group_history.c',
  'losses.c',
  'record.c',
  'recording.c',
  'sample.c',
  'stat.c',
  'tracepoint.c',
  'tracing.c',
)
