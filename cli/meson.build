cli_sources += files(
  'command.c',
  'help.c',
  'options.c',
  'pager.c',
  'progress.c',
  'tell.c',
)
