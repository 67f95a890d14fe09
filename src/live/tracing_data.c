/* The layout is that of version 0.6 of trace.dat's header, which perf.data borrows. */
#include "live/tracing_data.h"

#include "base/text.h"
#include "kernel/tracefs.h"

typedef VECTOR(const struct event *) tracepoint_list;

static int tracepoint_compare(const void *left, const void *right)
{
	const struct event *a = *(const struct event *const *)left;
	const struct event *b = *(const struct event *const *)right;
	int order = strcmp(a->tracepoint_system, b->tracepoint_system);

	return order ? order : strcmp(a->tracepoint_name, b->tracepoint_name);
}

/* Sorted by system, each once. */
static struct error *tracepoints_list(const struct event_list *events, tracepoint_list *list)
{
	size_t kept = 0;

	vector_each(event, &events->events) {
		if (event->tracepoint_system)
			TRY(vector_push(list, event));
	}
	vector_sort(list, tracepoint_compare);
	vector_each(tracepoint, list) {
		if (!kept || tracepoint_compare(tracepoint, &list->items[kept - 1]))
			list->items[kept++] = *tracepoint;
	}
	list->count = kept;
	return NULL;
}

static void name_write(const char *name, struct output *output)
{
	output_bytes(output, name, strlen(name) + 1);
}

static void contents_write(const struct output *contents, struct output *output)
{
	output_u64(output, contents->size);
	output_bytes(output, contents->data, contents->size);
}

static struct error *header_write(int root, const char *name, struct output *output)
{
	AUTO_OUTPUT struct output contents = { 0 };

	TRY(tracefs_read(root, &contents, "events/%s", name));
	name_write(name, output);
	contents_write(&contents, output);
	return NULL;
}

static struct error *formats_write(int root, const struct event *const *tracepoints, size_t count,
				   struct output *output)
{
	output_u32(output, (uint32_t)count);
	for (size_t i = 0; i < count; i++) {
		AUTO_OUTPUT struct output format = { 0 };

		TRY(tracefs_read(root, &format, "events/%s/%s/format",
				 tracepoints[i]->tracepoint_system,
				 tracepoints[i]->tracepoint_name));
		contents_write(&format, output);
	}
	return NULL;
}

/* How many tracepoints, from `first` on, are of one system. */
static size_t system_length(const tracepoint_list *list, size_t first)
{
	size_t end = first + 1;

	while (end < list->count && text_equal(list->items[end]->tracepoint_system,
					       list->items[first]->tracepoint_system))
		end++;
	return end - first;
}

static struct error *systems_write(int root, const tracepoint_list *list, struct output *output)
{
	uint32_t systems = 0;

	for (size_t i = 0; i < list->count; i += system_length(list, i))
		systems++;
	/* The first list is for the ftrace system, which readers accept among the others too. */
	output_u32(output, 0);
	output_u32(output, systems);
	for (size_t i = 0; i < list->count; i += system_length(list, i)) {
		name_write(list->items[i]->tracepoint_system, output);
		TRY(formats_write(root, &list->items[i], system_length(list, i), output));
	}
	return NULL;
}

/* Some tracepoints record only the address of a constant string, which this table spells out. */
static void constant_strings_write(int root, struct output *output)
{
	AUTO_OUTPUT struct output strings = { 0 };

	if (error_discard(tracefs_read(root, &strings, "printk_formats")))
		strings.size = 0;
	output_u32(output, (uint32_t)strings.size);
	output_bytes(output, strings.data, strings.size);
}

static struct error *tracing_data_write(const tracepoint_list *list, struct output *output)
{
	AUTO_CLOSE int root = -1;

	TRY(tracefs_open(&root));
	output_text(output, "\027\010Dtracing");
	name_write("0.6", output);
	output_char(output, 0); /* little-endian */
	output_char(output, sizeof(long));
	output_u32(output, (uint32_t)getpagesize());
	TRY(header_write(root, "header_page", output));
	TRY(header_write(root, "header_event", output));
	TRY(systems_write(root, list, output));
	output_u32(output, 0); /* kernel symbols */
	constant_strings_write(root, output);
	output_u64(output, 0); /* task names */
	return output_flush(output);
}

struct error *tracing_data_gather(struct recording *recording, const struct event_list *events)
{
	AUTO_VECTOR tracepoint_list list = { 0 };
	AUTO_OUTPUT struct output output = { 0 };

	TRY(tracepoints_list(events, &list));
	if (!list.count)
		return NULL;
	TRY(tracing_data_write(&list, &output));
	const uint8_t *data = arena_copy(&recording->arena, output.data, output.size);
	TRY_ALLOCATE(data);
	recording->tracing_data = (struct bytes){ data, output.size };
	return NULL;
}
