fuzz_targets = [
  'control',
  'event',
  'expression',
  'elf',
  'names',
  'number_set',
  'probe',
  'unwind',
  'reader',
]

# Without libFuzzer a target runs the files that it is given, so that every build can compile it.
if get_option('fuzz')
  fuzz_driver = declare_dependency(link_args: '-fsanitize=fuzzer')
else
  fuzz_driver = declare_dependency(
    link_with: static_library('replay', 'replay.c', dependencies: internal),
  )
endif

foreach name : fuzz_targets
  executable('fuzz_' + name, 'fuzz_' + name + '.c', dependencies: [fuzz_driver, internal])
endforeach

executable('fuzz_runtime', 'fuzz_runtime.c', 'stopped_program.c',
  c_args: '-DCASES="' + meson.project_source_root() / 'tests/cases"',
  link_args: '-Wl,--wrap=watch_walk',
  dependencies: [fuzz_driver, library_within_build, internal],
)
