cmocka = dependency('cmocka')

unit_tests = [
  'base',
  'order',
  'reader',
  'wire',
  'writer',
  'object',
  'options',
  'space',
  'event',
  'sheet',
  'statistics',
]

foreach name : unit_tests
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: [internal, cmocka]))
endforeach

executable('symbolize', 'symbolize.c', dependencies: internal)
