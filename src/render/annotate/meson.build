render_sources += files(
  'annotation.c',
  'disassembler.c',
  'listing.c',
  'sources.c',
  'x86_length.c',
)
