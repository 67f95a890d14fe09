render_sources += files(
  'folded.c',
  'gzip.c',
  'pprof.c',
)
