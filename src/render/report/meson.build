render_sources += files(
  'changes_json.c',
  'changes_text.c',
  'graph.c',
  'grid.c',
  'json.c',
  'percent_format.c',
  'rows.c',
  'text.c',
)
