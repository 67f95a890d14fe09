render_sources += files(
  'csv.c',
  'format.c',
  'json.c',
  'number_format.c',
  'plot.c',
  'plot_svg.c',
  'table.c',
  'writer.c',
)
