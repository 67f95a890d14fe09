cli_sources += files(
  'command.c',
  'help.c',
  'options.c',
  'tell.c',
)
