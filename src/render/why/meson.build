render_sources += files(
  'account.c',
  'hot.c',
  'json.c',
  'locks.c',
  'screen.c',
  'text.c',
  'waits.c',
)
