cli_sources += files(
  'browser.c',
  'draw.c',
  'guard.c',
  'keys.c',
  'outline.c',
  'page.c',
  'terminal.c',
  'zoom.c',
)
