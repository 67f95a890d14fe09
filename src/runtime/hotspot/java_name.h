/* A method's name and file as Java programmers write them, from the JVM's symbols. */
#pragma once

#include "base/common.h"

/* Longer names are cut. */
enum { JAVA_MAX_SYMBOL = 1024 };

/* In the class file's modified UTF-8. */
struct java_symbol {
	size_t size;
	uint8_t bytes[JAVA_MAX_SYMBOL];
};

struct java_name {
	char name[2 * JAVA_MAX_SYMBOL + 2]; /* java.util.HashMap.get */
	char file[2 * JAVA_MAX_SYMBOL + 2]; /* java/util/HashMap.java, or "" */
};

/* `source` may be empty. Gives false if a symbol is not one that a class file can hold. */
bool java_name_make(struct java_name *name, const struct java_symbol *class,
		    const struct java_symbol *method, const struct java_symbol *source);
