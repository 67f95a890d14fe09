core_sources += files(
  'batches.c',
  'call_tree.c',
  'filter.c',
  'spots.c',
  'table.c',
  'time_spans.c',
)
