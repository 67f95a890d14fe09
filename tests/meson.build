subdir('unit')
