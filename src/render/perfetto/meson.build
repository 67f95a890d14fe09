render_sources += files(
  'counters.c',
  'packet.c',
  'perfetto.c',
  'schedule.c',
  'stacks.c',
)
