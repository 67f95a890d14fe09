/*
 * A thread state's frames, each with the native frame of the eval loop that runs it. From 3.10 each
 * call of the loop keeps a record on the C stack, its anchor, whose address tells the native frame.
 */
#pragma once

#include "runtime/python/reader.h"

/* The innermost anchor, or 0. From 3.10. */
uint64_t python_anchor_of(struct python_reader *reader, uint64_t thread);
/* The first native frame from `first` on that holds the address; their number if none does. */
uint32_t python_host_of(struct python_reader *reader, uint64_t address, uint32_t first);
/* Fills in the reader's frames, but for their functions and lines. False if they do not parse. */
bool python_frames_read(struct python_reader *reader, uint64_t thread);
