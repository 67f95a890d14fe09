/* The prompt readers' work: walks a sample's stack through its process's memory. */
#pragma once

#include "capture/sample/prompt_reader.h"
#include "session/watch.h"

struct prompt_walk {
	struct prompt_work work;
	struct watch *watch; /* set before the first reader is woken */
};

struct prompt_walk prompt_walk_make(void);
