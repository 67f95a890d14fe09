core_sources += files(
  'call_tree.c',
  'comparison.c',
  'diff_match.c',
  'excerpt.c',
  'excerpt_header.c',
  'excerpt_replay.c',
  'filter.c',
  'frame_keys.c',
  'histogram.c',
  'profile.c',
  'row_batches.c',
  'time_spans.c',
)
