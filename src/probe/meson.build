core_sources += files(
  'address_filter.c',
  'binaries.c',
  'btf.c',
  'define.c',
  'fetches.c',
  'functions.c',
  'imports.c',
  'returns.c',
  'sdt.c',
)
