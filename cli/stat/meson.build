cli_sources += files(
  'command.c',
  'count.c',
  'display.c',
  'events.c',
  'latency.c',
  'metrics.c',
  'record.c',
  'report.c',
  'run.c',
  'settings.c',
  'stopwatch.c',
)
