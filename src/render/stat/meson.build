render_sources += files(
  'csv.c',
  'format.c',
  'json.c',
  'matrix.c',
  'numerals.c',
  'place.c',
  'ratios.c',
  'series.c',
  'sheet.c',
  'table.c',
  'tally.c',
  'writer.c',
)
