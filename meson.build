project('tacho', 'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'optimization=2', 'debug=true', 'libdir=lib'],
)

cc = meson.get_compiler('c')

# Tables leave out the fields that they do not need, which -Wextra would report.
add_project_arguments(
  '-D_GNU_SOURCE',
  '-Wformat=2',
  '-Wmissing-prototypes',
  '-Wno-format-nonliteral',
  '-Wno-missing-field-initializers',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wvla',
  language: 'c',
)

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

configure_file(
  output: 'version.h',
  configuration: {'TACHO_VERSION': '"@0@"'.format(meson.project_version())},
)

includes = include_directories('.', 'src')
public_includes = include_directories('include')

libraries = [
  cc.find_library('dl', required: false),
  cc.find_library('iberty', static: true),
  cc.find_library('m'),
  dependency('jansson'),
  cc.find_library('deflate'), # before 1.9 it has no pkg-config file
  dependency('libdw').partial_dependency(compile_args: true), # only for dwarf.h
  dependency('liblzma'),
  dependency('libzstd'),
  dependency('threads'),
  dependency('zlib'),
]

# Each folder adds its files to one of these.
core_sources = []
render_sources = []
cli_sources = []

subdir('src/base')
subdir('src/wire')
subdir('src/kernel')
subdir('src/event')
subdir('src/metric')
subdir('src/capture')
subdir('src/perfdata')
subdir('src/symbols')
subdir('src/unwind')
subdir('src/probe')
subdir('src/runtime')
subdir('src/session')
subdir('src/analysis')
subdir('src/live')
subdir('src/recorder')
subdir('src/render')
subdir('cli')

core = static_library('core', core_sources,
  include_directories: includes,
  dependencies: libraries,
  gnu_symbol_visibility: 'hidden',
)
commands = static_library('commands', render_sources + cli_sources,
  include_directories: includes,
  dependencies: libraries,
  gnu_symbol_visibility: 'hidden',
)
internal = declare_dependency(
  link_with: [commands, core],
  include_directories: includes,
  dependencies: libraries,
)

# Binding lazily in a fork would add the loader's pages to the peak memory of the launched command.
tacho = executable('tacho', 'cli/main.c',
  dependencies: internal,
  link_args: '-Wl,-z,now',
  install: true,
)

subdir('src/api')

# The manual is made by running a program of this build.
# The python3 on PATH may be a version manager's shim that does not run, so each is tried.
python = disabler()
foreach name : ['/usr/bin/python3', 'python3']
  candidate = find_program(name, required: false)
  if candidate.found() and run_command(candidate, '-c', 'import sys; sys.exit(sys.version_info < (3, 9))',
                                       check: false).returncode() == 0
    python = candidate
    break
  endif
endforeach
if python.found() and meson.can_run_host_binaries() and get_option('b_sanitize') == 'none'
  subdir('manual')
endif

documents = get_option('datadir') / 'doc/tacho'
install_data('CHANGELOG.md', 'LICENSE', 'README.md', install_dir: documents)
foreach folder : ['docs', 'examples']
  install_subdir(folder, install_dir: documents)
endforeach
install_data('demo/latency.c', install_dir: documents / 'demo')

if get_option('tests')
  subdir('tests')
endif
