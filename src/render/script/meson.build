render_sources += files(
  'code.c',
  'counts.c',
  'details.c',
  'dump.c',
  'fields.c',
  'frames.c',
  'head.c',
  'json.c',
  'records.c',
  'script.c',
)
