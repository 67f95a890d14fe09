render_sources += files(
  'changes_json.c',
  'changes_text.c',
  'graph.c',
  'grid.c',
  'hierarchy.c',
  'json.c',
  'percent_format.c',
  'rows.c',
  'tasks.c',
  'text.c',
)
