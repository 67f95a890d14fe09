cmocka = dependency('cmocka')

unit_tests = [
  'base',
  'object',
  'options',
  'space',
  'event',
]

foreach name : unit_tests
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: [internal, cmocka]))
endforeach

executable('symbolize', 'symbolize.c', dependencies: internal)
