render_sources += files(
  'contention.c',
  'durations.c',
  'latency.c',
  'sched_map.c',
  'sched_tables.c',
  'sched_timehist.c',
  'syscall_lines.c',
  'syscall_summary.c',
  'syscall_values.c',
)
