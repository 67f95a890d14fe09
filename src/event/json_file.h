/* Reads a JSON file into a plain tree, which lives in the caller's arena. */
#pragma once

#include "base/arena.h"
#include "base/output.h"

enum json_kind { JSON_KIND_SCALAR, JSON_KIND_ARRAY, JSON_KIND_OBJECT };

/* Of an object's keys that repeat, the last counts. */
enum json_keys { JSON_KEYS_MAY_REPEAT, JSON_KEYS_UNIQUE };

struct json {
	enum json_kind kind;
	const char *key; /* if it is a member of an object */
	const char *text; /* a string or number; "1" and "0" for true and false; otherwise NULL */
	const struct json *items; /* elements or members, in the file's order */
	size_t count;
};

/* Accepts NULL for `parent`. */
#define json_each(item, parent)                                             \
	for (const struct json *(item) = (parent) ? (parent)->items : NULL; \
	     (item) && (item) < (parent)->items + (parent)->count; (item)++)

/* Puts UTF-8 in an empty output. The file is UTF-8 or UTF-16, with or without a byte-order mark. */
MUST_CHECK struct error *json_file_decode(const char *path, struct output *text);
/* Errors give line and column. */
MUST_CHECK struct error *json_file_parse(const char *path, const struct output *text,
					 enum json_keys keys, struct arena *arena,
					 const struct json **root);

/* Each gives NULL if `object` is NULL or has no such member. */
const struct json *json_member(const struct json *object, const char *key);
const char *json_text(const struct json *object, const char *key);
