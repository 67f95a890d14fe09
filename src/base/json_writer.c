#include "base/json_writer.h"

#include <math.h>

#include "base/escape.h"

struct output *json_put(struct json_writer *json, const char *key)
{
	if (json->needs_comma)
		output_text(json->output, json->compact || json->line_break ? "," : ", ");
	if (json->line_break)
		output_text(json->output, TAKE(json->line_break));
	if (key) {
		escape_json(json->output, key);
		output_text(json->output, json->colon ? json->colon : json->compact ? ":" : ": ");
	}
	json->needs_comma = true;
	return json->output;
}

void json_open(struct json_writer *json, const char *key, char bracket)
{
	output_char(json_put(json, key), bracket);
	json->needs_comma = false;
}

void json_close(struct json_writer *json, char bracket)
{
	json->needs_comma = false;
	output_char(json_put(json, NULL), bracket);
}

void json_break(struct json_writer *json, const char *white_space)
{
	json->line_break = white_space;
}

void json_put_text(struct json_writer *json, const char *key, const char *text)
{
	if (text)
		escape_json(json_put(json, key), text);
	else
		output_text(json_put(json, key), "null");
}

void json_put_optional(struct json_writer *json, const char *key, const char *text)
{
	if (text)
		json_put_text(json, key, text);
}

void json_put_u64(struct json_writer *json, const char *key, uint64_t value)
{
	output_decimal(json_put(json, key), value, 0);
}

void json_put_i64(struct json_writer *json, const char *key, int64_t value)
{
	output_signed(json_put(json, key), value);
}

void json_put_address(struct json_writer *json, const char *key, uint64_t address)
{
	output_text(json_put(json, key), "\"0x");
	output_hex(json->output, address, 0);
	output_char(json->output, '"');
}

void json_put_bool(struct json_writer *json, const char *key, bool value)
{
	output_text(json_put(json, key), value ? "true" : "false");
}

void json_put_double(struct json_writer *json, const char *key, const char *format, double value)
{
	output_format(json_put(json, key), isfinite(value) ? format : "null", value);
}
