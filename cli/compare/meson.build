cli_sources += files(
  'command.c',
  'gate.c',
  'order.c',
  'results.c',
  'runner.c',
  'statistics.c',
  'words.c',
  'write.c',
)
