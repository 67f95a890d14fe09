/* The page, with the flame as JSON in it. page/types.js describes that JSON. */
#include <inttypes.h>
#include <stdio.h>

#include "base/escape.h"
#include "base/json_writer.h"
#include "render/flame/flame.h"
#include "render/flame/page.h"
#include "render/flame/page_fit.h"
#include "symbols/demangle.h"

enum {
	LABEL_WIDTH = 60,
	MAX_PAGE_SIZE = 8000000,
	/* More than the page's own markup, style and script take, with its notes. */
	FIXED_SIZE = 150000,
	/* Names are never dropped, so very many of them make a page larger. */
	MIN_STACKS_SIZE = 3000000,
};

/* Nothing may be fetched, whatever a name holds. */
static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	"script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n";

/* For printable text. With no '<' left in it, nothing that reads the page can take it for a tag. */
static void string_write(struct output *output, const char *text)
{
	output_char(output, '"');
	for (;;) {
		size_t plain = strcspn(text, "\"\\<");

		output_bytes(output, text, plain);
		text += plain;
		if (*text == '\0')
			break;
		output_text(output, *text == '<' ? "\\u003" : "\\");
		output_char(output, *text == '<' ? 'c' : *text);
		text++;
	}
	output_char(output, '"');
}

/* Each of the main members begins a line. */
static void member_open(struct json_writer *json, const char *key, char bracket)
{
	json_break(json, "\n");
	json_open(json, key, bracket);
}

/* Tables are flat lists of numbers, which a browser parses far faster than lists of objects. */
static void table_row(struct json_writer *json, const uint64_t *cells, size_t count)
{
	for (size_t i = 0; i < count; i++)
		json_put_u64(json, NULL, cells[i]);
}

#define TABLE_ROW(json, ...)                               \
	table_row(json, (const uint64_t[]){ __VA_ARGS__ }, \
		  sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))

static struct error *texts_write(const struct stack_tree *tree, struct json_writer *json)
{
	AUTO_OUTPUT struct output label = { 0 };

	member_open(json, "texts", '[');
	for (uint32_t id = 0; id < tree->texts.entries.count; id++)
		string_write(json_put(json, NULL), interner_get(&tree->texts, id));
	json_close(json, ']');
	member_open(json, "shortNames", '{');
	for (uint32_t frame = 0; frame < tree->frames.count; frame++) {
		struct bytes name = stack_tree_name(tree, frame);
		char key[16];

		if (name.size <= LABEL_WIDTH)
			continue;
		label.size = 0;
		demangle_shorten((const char *)name.data, LABEL_WIDTH, &label);
		snprintf(key, sizeof(key), "%u", frame);
		string_write(json_put(json, key), output_string(&label));
	}
	json_close(json, '}');
	return output_flush(&label);
}

static void frames_write(const struct stack_tree *tree, struct json_writer *json)
{
	member_open(json, "frames", '[');
	for (size_t i = 0; i < tree->frames.count; i++)
		TABLE_ROW(json, tree->frames.items[i].name, tree->frames.items[i].kind);
	json_close(json, ']');

	member_open(json, "places", '[');
	for (uint32_t i = 0; i < tree->places.entries.count; i++) {
		const struct tree_place *place = interner_get(&tree->places, i);

		TABLE_ROW(json, place->object, place->file, place->line);
	}
	json_close(json, ']');
}

static void side_write(const struct flame_side *side, const char *key, struct json_writer *json)
{
	member_open(json, key, '{');
	json_put_u64(json, "title", side->title);
	json_close(json, '}');
}

/* RFC 4648, without padding. */
static void base64_write(struct output *output, const uint8_t *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	output_char(output, '"');
	for (size_t bit = 0; bit < 8 * size; bit += 6) {
		unsigned pair = bytes[bit / 8] << 8 | (bit / 8 + 1 < size ? bytes[bit / 8 + 1] : 0);

		output_char(output, digits[pair >> (10 - bit % 8) & 63]);
	}
	output_char(output, '"');
}

static void measures_write(const struct flame *flame, struct json_writer *json)
{
	member_open(json, "isWait", '[');
	for (size_t i = 0; i < flame->event_is_wait.count; i++)
		json_put_bool(json, NULL, flame->event_is_wait.items[i]);
	json_close(json, ']');

	member_open(json, "measures", '[');
	for (size_t i = 0; i < flame->measures.count; i++) {
		const struct flame_measure *measure = &flame->measures.items[i];

		json_open(json, NULL, '{');
		json_put_u64(json, "name", measure->name);
		json_put_bool(json, "countsTime", measure->counts_time);
		json_put_text(json, "option", measure->is_wall_time ? "--wall" : "");
		json_open(json, "events", '[');
		for (size_t at = 0; at < measure->events.count; at++)
			TABLE_ROW(json, measure->events.items[at]);
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void threads_write(const struct flame *flame, struct json_writer *json)
{
	member_open(json, "threads", '[');
	for (uint32_t i = 0; i < flame->threads.entries.count; i++) {
		const struct flame_thread *thread = interner_get(&flame->threads, i);

		json_open(json, NULL, '{');
		json_put_u64(json, "name", thread->name);
		json_put_u64(json, "word", thread->word);
		json_put_i64(json, "tid", thread->tid);
		json_close(json, '}');
	}
	json_close(json, ']');
}

/* A clock's times are strings, since a JavaScript number holds only 104 days of nanoseconds. */
static void times_write(const struct flame *flame, const struct page_fit *fit,
			struct json_writer *json)
{
	const struct time_buckets *time_buckets = &flame->time_buckets;

	member_open(json, "slices", '{');
	output_format(json_put(json, "start"), "\"%" PRId64 "\"", time_buckets_start(time_buckets));
	json_put_u64(json, "length", fit->slice_length);
	json_put_u64(json, "count", fit->slice_count);
	json_close(json, '}');
	member_open(json, "keptTimes", '[');
	for (size_t i = 0; i < flame->kept_times.list.count; i++) {
		const struct time_span *span = &flame->kept_times.list.items[i];

		json_open(json, NULL, '[');
		output_format(json_put(json, NULL), "\"%" PRIu64 "\"", span->first);
		output_format(json_put(json, NULL), "\"%" PRIu64 "\"", span->last);
		json_close(json, ']');
	}
	json_close(json, ']');
}

static void filters_write(const struct flame *flame, struct json_writer *json)
{
	if (flame->is_served)
		return;
	member_open(json, "filters", '{');
	for (size_t i = 0; i < flame->filters.count; i++)
		string_write(json_put(json, flame->filters.items[i].option),
			     flame_text(flame, flame->filters.items[i].word));
	json_close(json, '}');
}

static void notes_write(const struct notes *notes, struct output *output)
{
	vector_each(note, &notes->list) {
		output_text(output, "<details><summary>");
		escape_markup(output, note->message);
		output_text(output, "</summary>");
		escape_markup(output, note->hint ? note->hint : "");
		output_text(output, "</details>\n");
	}
}

/* The stacks come last, and have the room that is left. */
static struct error *data_write(const struct flame *flame, struct page_fit *fit,
				struct output *output)
{
	struct json_writer json = { output, .compact = true };

	json_open(&json, NULL, '{');
	json_put_bool(&json, "inverted", flame->inverted);
	TRY(texts_write(&flame->tree, &json));
	frames_write(&flame->tree, &json);
	measures_write(flame, &json);
	threads_write(flame, &json);
	filters_write(flame, &json);
	side_write(&flame->subject, "subject", &json);
	if (flame->compares)
		side_write(&flame->base, "base", &json);

	size_t used = MIN(FIXED_SIZE + output->size, MAX_PAGE_SIZE - MIN_STACKS_SIZE);
	TRY(page_fit_make(fit, flame, (MAX_PAGE_SIZE - used) / 4 * 3));
	times_write(flame, fit, &json);
	json_put_bool(&json, "hasMerged", fit->has_merged);
	json_put_bool(&json, "isDeflated", fit->is_deflated);
	base64_write(json_put(&json, "packed"), (const uint8_t *)fit->packed.data,
		     fit->packed.size);
	json_close(&json, '}');
	return output_flush(output);
}

struct error *flame_write_html(const struct flame *flame, struct output *output)
{
	CLEANUP(page_fit_free) struct page_fit fit = { 0 };
	AUTO_OUTPUT struct output data = { 0 };

	TRY(data_write(flame, &fit, &data));
	output_text(output, head);
	output_text(output, "<title>");
	escape_markup(output, flame_text(flame, flame->subject.title));
	output_format(output, "</title>\n<style>\n%s</style>\n%s", flame_page_style,
		      flame_page_body);
	output_text(output, "<template id=\"recorded-notes\">\n");
	notes_write(&flame->notes, output);
	notes_write(&fit.notes, output);
	output_text(output, "</template>\n<script id=\"data\" type=\"application/json\">\n");
	output_bytes(output, data.data, data.size);
	output_format(output, "\n</script>\n<script type=\"module\">\n%s</script>\n</html>\n",
		      flame_page_script);
	return NULL;
}
