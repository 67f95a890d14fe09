core_sources += files(
  'look.c',
  'runtime.c',
)
