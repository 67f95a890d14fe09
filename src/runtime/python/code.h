/* From a frame's code object to its function and line. */
#pragma once

#include "runtime/python/reader.h"

/* Fills in each frame's function and line. False if a code object does not parse. */
bool python_frames_name(struct python_reader *reader);
