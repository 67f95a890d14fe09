render_sources += files(
)
subdir('stat')
