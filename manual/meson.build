tables = custom_target('tables.json',
  command: executable('tables', 'tables.c', dependencies: internal),
  capture: true,
  output: 'tables.json',
)

custom_target('manual',
  input: [tables, meson.project_source_root() / 'include/tacho/tacho.h'],
  command: [
    python, '-B', files('generate.py'),
    '@INPUT@', meson.project_version(), '@OUTDIR@',
  ],
  depend_files: files(
    'command_pages.py',
    'completion.bash',
    'completion.py',
    'completion.zsh',
    'library_pages.py',
    'model.py',
    'roff.py',
    'text/environment.txt',
    'text/examples.txt',
    'text/overview.txt',
    'text/statuses.txt',
  ),
  output: ['tacho', '_tacho', 'man1', 'man3'],
  install: true,
  install_dir: [
    get_option('datadir') / 'bash-completion/completions',
    get_option('datadir') / 'zsh/site-functions',
    get_option('mandir'),
    get_option('mandir'),
  ],
)
