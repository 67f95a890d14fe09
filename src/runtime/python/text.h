/* A str object as UTF-8. */
#pragma once

#include "runtime/python/reader.h"

/* False if no string is there. A longer one is cut at PYTHON_MAX_CHARACTERS. */
bool python_text_read(struct python_reader *reader, uint64_t string, struct python_text *text);
