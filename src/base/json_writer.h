/*
 * Writes JSON in order, and supplies the punctuation. `key` is the member's name within an object,
 * and NULL elsewhere. Failures are the output's. One thread.
 */
#pragma once

#include "base/output.h"

/* Start as { output }, for one value. */
struct json_writer {
	struct output *output;
	bool compact; /* no space after a comma or a colon */
	const char *colon; /* in place of the usual one, or NULL */
	bool needs_comma;
	const char *line_break;
};

/* `bracket` is { or [, and then } or ]. */
void json_open(struct json_writer *json, const char *key, char bracket);
void json_close(struct json_writer *json, char bracket);
/* Puts white space, such as "\n  ", before the next value or closing bracket. */
void json_break(struct json_writer *json, const char *white_space);

/* Any bytes, as escape_json() takes them; NULL is null. */
void json_put_text(struct json_writer *json, const char *key, const char *text);
/* Leaves the member out if `text` is NULL. */
void json_put_optional(struct json_writer *json, const char *key, const char *text);
void json_put_u64(struct json_writer *json, const char *key, uint64_t value);
void json_put_i64(struct json_writer *json, const char *key, int64_t value);
/* As text in hex, since many readers of JSON round a number of 64 bits. */
void json_put_address(struct json_writer *json, const char *key, uint64_t address);
void json_put_bool(struct json_writer *json, const char *key, bool value);
/* `format` is printf's, for one double. Infinity and NaN, which JSON lacks, are null. */
void json_put_double(struct json_writer *json, const char *key, const char *format, double value);
/* Begins a value of any other form, which the caller writes to the output that is returned. */
struct output *json_put(struct json_writer *json, const char *key);
