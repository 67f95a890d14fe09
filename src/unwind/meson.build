core_sources += files(
  'arm64.c',
  'cfi_row.c',
  'cfi_table.c',
  'cfi_value.c',
  'guess.c',
  'machine.c',
  'rule.c',
  'walk.c',
  'x86_64.c',
)
