cmocka = dependency('cmocka')

unit_tests = [
  'base',
  'order',
  'reader',
  'wire',
  'writer',
  'capture',
  'code_scan',
  'control',
  'exec_storm',
  'kallsyms',
  'expression',
  'latencies',
  'look',
  'object',
  'options',
  'recorder',
  'sampling',
  'session',
  'space',
  'table',
  'thinning',
  'time_spans',
  'tracing',
  'event',
  'slow_calls',
  'sheet',
  'statistics',
]

foreach name : unit_tests
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: [internal, cmocka]))
endforeach

executable('symbolize', 'symbolize.c', dependencies: internal)

test('fallback', executable('test_fallback', 'test_fallback.c',
  dependencies: [internal, cmocka],
  link_args: '-Wl,--wrap=perf_open',
))

test('processors', executable('test_processors', 'test_processors.c',
  dependencies: [internal, cmocka],
  link_args: '-Wl,--wrap=perf_open,--wrap=perf_ioctl',
))

aux_stand_in = declare_dependency(
  sources: 'aux_stand_in.c',
  link_args: '-Wl,--wrap=perf_open,--wrap=perf_read,--wrap=perf_ioctl,--wrap=perf_map,--wrap=perf_map_aux,--wrap=perf_close,--wrap=munmap',
)
test('aux', executable('test_aux', 'test_aux.c', dependencies: [internal, cmocka, aux_stand_in]))
executable('tacho_aux_stand_in', '../../cli/main.c', dependencies: [internal, aux_stand_in])

executable('tacho_stand_in', 'stand_in.c', '../../cli/main.c',
  dependencies: internal,
  link_args: '-Wl,--wrap=perf_open,--wrap=perf_read,--wrap=perf_ioctl,--wrap=perf_map,--wrap=perf_close',
)
