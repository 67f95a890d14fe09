cli_sources += files(
  'capture.c',
  'flame.c',
)
