core_sources += custom_target('syscall_constants',
  output: 'constants.c',
  command: [find_program('list-constants'), cc.cmd_array()],
  depend_files: 'list-constants',
  capture: true,
)
