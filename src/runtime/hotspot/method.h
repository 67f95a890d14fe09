/* From the JVM's Method and a bytecode index to a function and a line. */
#pragma once

#include <pthread.h>

#include "runtime/hotspot/vm.h"

struct java_frame {
	uint32_t function; /* its number: see wire/language.h */
	uint32_t line; /* or 0 */
};

struct method {
	uint64_t address;
	uint64_t bytecodes;
	uint32_t code_size;
	uint32_t table_size; /* at most this much after the bytecodes is the line table */
	uint32_t function;
	/* The last line that was looked up, since a caller stays at one call for long. */
	uint32_t last_index, last_line;

	/* What must still hold for the cache's entry to be used. */
	uint64_t identity, read_at;
	uint32_t collections, epoch;
	bool is_confirmed; /* two looks have read the same function */
};

/* Starts as all zeros, but for the lock. */
struct method_cache {
	pthread_mutex_t lock;
	struct method slots[1 << 13];
};

/* One look at a JVM. */
struct jvm_look {
	struct look *look;
	const struct vm *vm;
	struct method_cache *methods;
	uint32_t epoch;
	uint64_t time; /* 0 until a method is needed; `collections` is read then too */
	uint32_t collections;
};

/* Gives false if no method is at the address. */
bool method_find(struct jvm_look *jvm, uint64_t address, struct method *method);
/* An index outside the bytecodes gives no line. */
struct java_frame method_frame(struct jvm_look *jvm, struct method *method, uint64_t index);
