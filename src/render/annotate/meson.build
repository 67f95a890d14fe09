render_sources += files(
  'annotation.c',
  'disassembler.c',
  'hot_addresses.c',
  'listing.c',
  'sources.c',
  'x86_length.c',
)
