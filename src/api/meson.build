api = static_library('api',
  files(
    'api.c',
    'counters.c',
    'file.c',
    'region_rows.c',
    'region_summary.c',
    'regions.c',
    'request.c',
    'sampler.c',
    'samples.c',
    'times.c',
  ),
  include_directories: [includes, public_includes],
  dependencies: libraries,
  gnu_symbol_visibility: 'hidden',
)

libtacho = shared_library('tacho',
  link_whole: api,
  link_with: core,
  dependencies: libraries,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'libtacho.map',
  link_depends: 'libtacho.map',
  version: meson.project_version(),
  soversion: 0,
  install: true,
)

# The static library is one object, in which every name but tacho_* is local, the demangler's too.
joined = custom_target('joined.o',
  input: [api, core],
  output: 'joined.o',
  command: [
    cc.cmd_array(), '-r', '-nostdlib', '-o', '@OUTPUT@',
    '-Wl,--whole-archive', '@INPUT0@', '-Wl,--no-whole-archive', '@INPUT1@', '-liberty',
  ],
)
sealed = custom_target('tacho.o',
  input: joined,
  output: 'tacho.o',
  command: [find_program('objcopy'), '--wildcard', '--keep-global-symbol=tacho_*', '@INPUT@', '@OUTPUT@'],
)
static_library('tacho', sealed, install: true)

install_headers(meson.project_source_root() / 'include/tacho/tacho.h', subdir: 'tacho')

import('pkgconfig').generate(
  name: 'tacho',
  description: 'Count, sample and read profiles on Linux',
  version: meson.project_version(),
  libraries: ['-L${libdir}', '-ltacho'],
  libraries_private: ['-ldeflate', '-ldl', '-lm', '-pthread'],
  requires_private: ['jansson', 'liblzma', 'libzstd', 'zlib'],
)

library_within_build = declare_dependency(
  link_with: [api, core],
  include_directories: public_includes,
  dependencies: libraries,
)

# The guest has no compiler, so its tests of the library are built here.
executable('library_checks', meson.project_source_root() / 'tests/api/checks.c',
  dependencies: library_within_build,
  build_by_default: false,
)
