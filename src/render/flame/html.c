/* The page, with the flame as JSON in it. page/types.js describes that JSON. */
#include <inttypes.h>

#include "base/escape.h"
#include "render/flame/flame.h"
#include "render/flame/page.h"
#include "symbols/demangle.h"

enum { LABEL_WIDTH = 60 };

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

static void list_open(struct output *output, const char *key)
{
	output_format(output, ",\n\"%s\":[", key);
}

static void list_separate(struct output *output, size_t index)
{
	if (index > 0)
		output_char(output, ',');
}

/* Tables are flat lists of numbers, which a browser parses far faster than lists of objects. */
static void table_row(struct output *output, size_t index, const uint64_t *cells, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		list_separate(output, index + i);
		output_decimal(output, cells[i], 0);
	}
}

#define TABLE_ROW(output, index, ...)                               \
	table_row(output, index, (const uint64_t[]){ __VA_ARGS__ }, \
		  sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))

static struct error *texts_write(const struct stack_tree *tree, struct output *output)
{
	AUTO_OUTPUT struct output label = { 0 };
	size_t count = 0;

	list_open(output, "texts");
	for (uint32_t id = 0; id < tree->texts.entries.count; id++) {
		list_separate(output, id);
		string_write(output, interner_get(&tree->texts, id));
	}
	output_text(output, "],\n\"shortNames\":{");
	for (uint32_t frame = 0; frame < tree->frames.count; frame++) {
		struct bytes name = stack_tree_name(tree, frame);

		if (name.size <= LABEL_WIDTH)
			continue;
		label.size = 0;
		demangle_shorten((const char *)name.data, LABEL_WIDTH, &label);
		list_separate(output, count++);
		output_format(output, "\"%u\":", frame);
		string_write(output, output_string(&label));
	}
	output_char(output, '}');
	return output_flush(&label);
}

static void tree_write(const struct stack_tree *tree, struct output *output)
{
	list_open(output, "frames");
	for (size_t i = 0; i < tree->frames.count; i++)
		TABLE_ROW(output, i, tree->frames.items[i].name, tree->frames.items[i].kind);
	output_char(output, ']');

	list_open(output, "places");
	for (uint32_t i = 0; i < tree->places.entries.count; i++) {
		const struct tree_place *place = interner_get(&tree->places, i);

		TABLE_ROW(output, i, place->object, place->file, place->line);
	}
	output_char(output, ']');

	list_open(output, "nodes");
	TABLE_ROW(output, 0, 0, 0, 0);
	for (uint32_t node = 1; node < stack_tree_size(tree); node++) {
		bool has_place = node < tree->hottest.count && tree->hottest.items[node].weight > 0;

		TABLE_ROW(output, node, node - trie_parent(&tree->trie, node),
			  trie_value(&tree->trie, node),
			  has_place ? tree->hottest.items[node].place + 1 : 0);
	}
	output_char(output, ']');
}

static void side_write(const struct flame_side *side, const char *key, struct output *output)
{
	output_format(output, ",\n\"%s\":{\"title\":%u", key, side->title);
	list_open(output, "rows");
	for (size_t i = 0; i < side->rows.count; i++) {
		const struct flame_row *row = &side->rows.items[i];

		TABLE_ROW(output, i, row->node, row->event, row->thread, row->slice,
			  row->weight.samples, row->weight.period);
	}
	output_char(output, ']');

	list_open(output, "variances");
	for (size_t i = 0; i < side->variances.count; i++) {
		list_separate(output, i);
		output_format(output, "%.0f", side->variances.items[i]);
	}
	output_char(output, ']');

	list_open(output, "waits");
	for (size_t i = 0; i < side->waits.count; i++) {
		const struct flame_wait *wait = &side->waits.items[i];

		TABLE_ROW(output, i, wait->node, wait->event, wait->thread, wait->from,
			  wait->period);
	}
	output_text(output, "]}");
}

static void measures_write(const struct flame *flame, struct output *output)
{
	list_open(output, "isWait");
	for (size_t i = 0; i < flame->event_is_wait.count; i++) {
		list_separate(output, i);
		output_text(output, flame->event_is_wait.items[i] ? "true" : "false");
	}
	output_char(output, ']');

	list_open(output, "measures");
	for (size_t i = 0; i < flame->measures.count; i++) {
		const struct flame_measure *measure = &flame->measures.items[i];

		list_separate(output, i);
		output_format(output,
			      "{\"name\":%u,\"countsTime\":%s,\"option\":\"%s\",\"events\":[",
			      measure->name, measure->counts_time ? "true" : "false",
			      measure->is_wall_time ? "--wall" : "");
		for (size_t at = 0; at < measure->events.count; at++)
			TABLE_ROW(output, at, measure->events.items[at]);
		output_text(output, "]}");
	}
	output_char(output, ']');
}

static void threads_write(const struct flame *flame, struct output *output)
{
	list_open(output, "threads");
	for (uint32_t i = 0; i < flame->threads.entries.count; i++) {
		const struct flame_thread *thread = interner_get(&flame->threads, i);

		list_separate(output, i);
		output_format(output, "{\"name\":%u,\"word\":%u,\"tid\":%d}", thread->name,
			      thread->word, thread->tid);
	}
	output_char(output, ']');
}

/* A clock's times are strings, since a JavaScript number holds only 104 days of nanoseconds. */
static void times_write(const struct flame *flame, struct output *output)
{
	const struct time_buckets *time_buckets = &flame->time_buckets;

	output_format(output,
		      ",\n\"slices\":{\"start\":\"%" PRId64 "\",\"length\":%" PRIu64
		      ",\"count\":%u}",
		      time_buckets_start(time_buckets), time_buckets_length(time_buckets),
		      time_buckets_count(time_buckets));
	list_open(output, "keptTimes");
	for (size_t i = 0; i < flame->kept_times.list.count; i++) {
		const struct time_span *span = &flame->kept_times.list.items[i];

		list_separate(output, i);
		output_format(output, "[\"%" PRIu64 "\",\"%" PRIu64 "\"]", span->first, span->last);
	}
	output_char(output, ']');
}

static void filters_write(const struct flame *flame, struct output *output)
{
	output_text(output, ",\n\"filters\":{");
	for (size_t i = 0; i < flame->filters.count; i++) {
		list_separate(output, i);
		output_format(output, "\"%s\":", flame->filters.items[i].option);
		string_write(output, flame_text(flame, flame->filters.items[i].word));
	}
	output_char(output, '}');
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

static struct error *data_write(const struct flame *flame, struct output *output)
{
	output_format(output, "{\"inverted\":%s", flame->inverted ? "true" : "false");
	TRY(texts_write(&flame->tree, output));
	tree_write(&flame->tree, output);
	measures_write(flame, output);
	threads_write(flame, output);
	times_write(flame, output);
	filters_write(flame, output);
	side_write(&flame->subject, "subject", output);
	if (flame->compares)
		side_write(&flame->base, "base", output);
	output_char(output, '}');
	return NULL;
}

struct error *flame_write_html(const struct flame *flame, struct output *output)
{
	output_text(output, head);
	output_text(output, "<title>");
	escape_markup(output, flame_text(flame, flame->subject.title));
	output_format(output, "</title>\n<style>\n%s</style>\n%s", flame_page_style,
		      flame_page_body);
	output_text(output, "<template id=\"recorded-notes\">\n");
	notes_write(&flame->notes, output);
	output_text(output, "</template>\n<script id=\"data\" type=\"application/json\">\n");
	TRY(data_write(flame, output));
	output_format(output, "\n</script>\n<script type=\"module\">\n%s</script>\n</html>\n",
		      flame_page_script);
	return NULL;
}
