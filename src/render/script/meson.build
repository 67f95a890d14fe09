render_sources += files(
  'details.c',
  'fields.c',
  'frames.c',
  'head.c',
  'records.c',
  'script.c',
)
