cli_sources += files(
  'graph_option.c',
  'options.c',
  'report.c',
)
