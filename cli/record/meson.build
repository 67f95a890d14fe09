cli_sources += files(
  'command.c',
  'record_options.c',
  'run.c',
  'sampling_options.c',
)
