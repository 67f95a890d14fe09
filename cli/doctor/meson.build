cli_sources += files(
  'checks.c',
  'doctor.c',
)
