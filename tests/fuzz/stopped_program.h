/* A real program, stopped at a sample that has a language's frames, so that it can be read again.
 */
#pragma once

#include "session/watch.h"

struct stopped_program {
	struct watch *watch;
	struct sample sample; /* its registers and stack are those below */
	uint64_t registers[64];
	uint8_t stack[1 << 16];
};

/*
 * Runs the shell command until then. False if it ends first, as when its runtime is not installed.
 * The program and its sampler last until this process exits.
 */
bool program_stop(const char *command, struct stopped_program *program);
/* Reads the real memory. */
bool program_read(const struct stopped_program *program, uint64_t address, void *into, size_t size);
/* Walks the sample with empty caches, and gives the number of its language's frames. */
size_t program_walk(const struct stopped_program *program, struct walk_memory *memory);
