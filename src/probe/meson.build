core_sources += files(
  'binaries.c',
  'btf.c',
  'define.c',
  'fetches.c',
  'functions.c',
  'imports.c',
  'returns.c',
  'sdt.c',
)
