core_sources += files(
  'arch.c',
  'arm64.c',
  'arm64_decode.c',
  'cfi_row.c',
  'cfi_table.c',
  'cfi_value.c',
  'epilogue_scan.c',
  'heuristic.c',
  'rule.c',
  'walk.c',
  'x86_64.c',
  'x86_64_decode.c',
)
