cli_sources += files(
  'buildid_list.c',
  'command.c',
  'describe.c',
  'evlist.c',
  'diff.c',
  'help.c',
  'list.c',
  'list_output.c',
  'input.c',
  'options.c',
  'pager.c',
  'progress.c',
  'script.c',
  'tell.c',
)
subdir('report')

subdir('record')
