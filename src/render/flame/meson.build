render_sources += files(
  'filters.c',
  'flame.c',
  'history_page.c',
  'html.c',
  'layout.c',
  'measures.c',
  'page_fit.c',
  'page_pack.c',
  'page_stacks.c',
  'time_buckets.c',
  'svg.c',
)

# A module comes after those that it imports.
page_parts = {
  'body': files('page/body.html'),
  'style': files('page/style.css'),
  'script': files(
    'page/types.js',
    'page/unpack.js',
    'page/dom.js',
    'page/format.js',
    'page/tree.js',
    'page/scope.js',
    'page/weights.js',
    'page/boxes.js',
    'page/search.js',
    'page/palette.js',
    'page/painter.js',
    'page/graph.js',
    'page/strip.js',
    'page/table.js',
    'page/tooltip.js',
    'page/threads.js',
    'page/report.js',
    'page/status.js',
    'page/address.js',
    'page/main.js',
  ),
}

embed = find_program('embed')
foreach part, inputs : page_parts
  render_sources += custom_target('flame_page_' + part,
    input: inputs,
    output: 'page_' + part + '.c',
    command: [embed, 'flame_page_' + part, '@INPUT@'],
    capture: true,
  )
endforeach
