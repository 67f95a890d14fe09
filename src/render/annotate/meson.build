render_sources += files(
  'annotation.c',
  'disassembler.c',
  'language_lines.c',
  'listing.c',
  'sources.c',
  'x86_length.c',
)
