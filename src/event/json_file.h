/* Reads a JSON file of event tables or metrics with jansson. */
#pragma once

#include <jansson.h>

#include "base/output.h"

/* Puts UTF-8 in an empty output. The file is UTF-8 or UTF-16, with or without a byte-order mark. */
MUST_CHECK struct error *json_file_decode(const char *path, struct output *text);
/*
 * Numbers and booleans within the root become strings ("1" and "0" for true and false), as the
 * tables use both forms. `flags` are jansson's. Errors give line and column.
 */
MUST_CHECK struct error *json_file_parse(const char *path, const struct output *text, size_t flags,
					 json_t **root);

/* NULL if `object` is NULL or has no such string. */
static inline const char *json_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}
