cli_sources += files(
  'command.c',
  'era.c',
  'print.c',
  'run.c',
)
