/*
 * The functions of Python, Java and their kin that a live profiler has met, each with its address
 * (wire/language.h). Equal functions have one address, in whichever process. Any thread.
 */
#pragma once

#include "base/error.h"
#include "wire/language.h"

struct language_function {
	enum language language;
	const char *name, *file; /* UTF-8; the file is "" if it is not known */
	uint32_t start_line; /* or 0 */
};

struct function_registry;

/* NULL when memory runs out. */
struct function_registry *function_registry_new(void);
/* Copies the strings, and gives the function's address; 0 when memory runs out. */
uint64_t function_registry_add(struct function_registry *registry,
			       const struct language_function *function);
/* For any address in the function. Its strings last until the second forgetting from now. */
bool function_registry_find(struct function_registry *registry, uint64_t address,
			    struct language_function *function);
/* Changes when functions get new addresses. Their old ones can be found until the next change. */
uint32_t function_registry_epoch(struct function_registry *registry);
/* The bytes of this epoch's functions. */
uint64_t function_registry_size(struct function_registry *registry);
/* Between two generations: begins a new epoch, if this one has grown large. */
void function_registry_forget(struct function_registry *registry);
void function_registry_free(struct function_registry *registry);
