core_sources += files(
  'hotspot/blob.c',
  'hotspot/frame_shape.c',
  'hotspot/hotspot.c',
  'hotspot/java_name.c',
  'hotspot/java_walk.c',
  'hotspot/method.c',
  'hotspot/scope.c',
  'hotspot/site.c',
  'hotspot/vm.c',
  'look.c',
  'runtime.c',
)
