core_sources += files(
  'binaries.c',
  'btf.c',
  'define.c',
  'fetches.c',
  'functions.c',
  'returns.c',
  'sdt.c',
)
