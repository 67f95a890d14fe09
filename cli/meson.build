cli_sources += files(
  'command.c',
  'describe.c',
  'help.c',
  'input.c',
  'options.c',
  'pager.c',
  'progress.c',
  'script.c',
  'tell.c',
)
