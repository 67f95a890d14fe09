/*
 * Which of the interpreter's thread states the sampled thread runs. The stack tells: a state's own
 * tid is that of another pid namespace in a container, and 3.9 and 3.10 have none.
 */
#pragma once

#include "runtime/python/reader.h"

/* 0 if the thread runs no Python code. */
uint64_t python_thread_find(struct python_reader *reader);
