cli_sources += files(
  'buildid_list.c',
  'capture_options.c',
  'capture_run.c',
  'capture_text.c',
  'command.c',
  'describe.c',
  'describe_statistics.c',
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
  'signals.c',
  'tell.c',
)
subdir('report')

subdir('record')
subdir('compare')
subdir('stat')
subdir('doctor')
