/* tacho inject: a recording again, with build ids, names or the stacks of sleeps added. */
#include "base/text.h"
#include "cli/common/command.h"
#include "cli/common/input.h"
#include "cli/common/input_series.h"
#include "cli/common/items.h"
#include "cli/common/message.h"
#include "cli/common/result_file.h"
#include "session/object_mapping.h"
#include "session/symbolize.h"
#include "symbols/classify.h"
#include "symbols/jit/jitted.h"
#include "wire/encode.h"
#include "wire/tracepoint.h"

struct inject_settings {
	struct input_options input;
	const char *output;
	bool build_ids, names, sched_stat;
};

#define AT(kind, member) OPTION_AT(kind, struct inject_settings, member)
#define NO_DECODING "tacho does not decode instruction traces; perf does", REFUSED
#define NO_GUESTS "tacho does not name a guest's code; record inside the guest", REFUSED
#define SAME_AS_B NULL, "the same as -b", AT(FLAG, build_ids)

static const struct cli_option inject_options[] = {
	{ 'o', "output", "FILE", "write to this file (default: standard output)",
	  AT(TEXT, output) },
	{ 'b', "build-ids", NULL, "add the build id of each binary that has samples",
	  AT(FLAG, build_ids) },
	{ 'B', "mmap2-buildids", SAME_AS_B },
	{ 0, "buildid-all", SAME_AS_B },
	{ 0, "mmap2-buildid-all", SAME_AS_B },
	{ 'j', "jit", NULL,
	  "write a jitted-PID-N.so beside each jitdump for each piece of its code, and add their "
	  "mappings; also add the names of all sampled code",
	  AT(FLAG, names) },
	{ 's', "sched-stat", NULL,
	  "give each sample of sched:sched_stat_* the stack at which its thread last left a CPU",
	  AT(FLAG, sched_stat) },
	{ 'v', "verbose", NULL, "notes on quality are always given", IGNORED },
	{ 0, "ignore-vmlinux", NULL, "an image is read only if it is that of the recorded kernel",
	  IGNORED },
	{ 0, "unwind-style", "STYLE", "tacho has one unwinder, its own", IGNORED },
	{ 0, "known-build-ids", "LIST", "--symfs names a folder with the binaries", REFUSED },
	{ 0, "convert-callchain", NULL, "'tacho export --format perf' unwinds the stacks",
	  REFUSED },
	{ 0, "itrace", "OPTIONS", NO_DECODING, .implied = "", .attached_only = true },
	{ 0, "aslr", NULL, "'tacho export --format pprof' holds no addresses of the run", REFUSED },
	{ 0, "strip", NULL, NO_DECODING },
	{ 0, "vm-time-correlation", "OPTIONS", NO_DECODING, .implied = "", .attached_only = true },
	{ 0, "guest-data", "OPTIONS", NO_GUESTS },
	{ 0, "guestmount", "DIRECTORY", NO_GUESTS },
	{ 0 },
};

struct inject {
	struct input *input;
	struct rewrite *rewrite;
	struct name_store *store;
	struct tracepoint_table tracepoints;
	VECTOR(struct output) chains; /* of each thread's last switch */
	struct id_map chain_by_tid;
	struct jitted jitted;
	uint64_t time; /* of the latest item */
	struct output record; /* scratch */
};

static void inject_free(struct inject *inject)
{
	rewrite_close(inject->rewrite);
	name_store_close(inject->store);
	jitted_free(&inject->jitted);
	input_close(inject->input);
	tracepoint_table_free(&inject->tracepoints);
	vector_each(chain, &inject->chains)
		output_free(chain);
	vector_free(&inject->chains);
	id_map_free(&inject->chain_by_tid);
	output_free(&inject->record);
}

static struct error *switch_keep(struct inject *inject, const struct item *item)
{
	uint32_t index;

	TRY(id_map_index(&inject->chain_by_tid, (uint32_t)item->task->tid, &inject->chains, &index,
			 (struct output){ 0 }));

	struct output *chain = &inject->chains.items[index];

	chain->size = 0;
	output_u64(chain, (uint32_t)item->task->pid);
	item_write_chain(item, chain);
	return output_flush(chain);
}

/* The waker takes such a sample. It becomes the sleeper's, and is dropped if that has no switch. */
static struct error *sleep_add(struct inject *inject, const struct item *item,
			       const struct tracepoint *tracepoint)
{
	uint32_t tid =
		(uint32_t)field_integer(tracepoint_field(tracepoint, "pid"), item->sample->raw);
	uint32_t index = id_map_get(&inject->chain_by_tid, tid);
	struct sample sample = *item->sample;

	if (index == NO_ID)
		return NULL;

	const struct output *kept = &inject->chains.items[index];
	const uint64_t *words = (const void *)kept->data;

	sample.sample_id.pid = (int32_t)words[0];
	sample.sample_id.tid = (int32_t)tid;
	sample.ip = words[2];
	inject->record.size = 0;
	sample.chain = words + 1;
	sample.chain_length = kept->size / sizeof(*words) - 1;
	if (!sample_encode(&sample, &item->event->attr, &inject->record))
		return NULL;
	TRY(output_flush(&inject->record));
	return rewrite_add(
		inject->rewrite, (const void *)inject->record.data, item->event,
		(struct bytes){ (const void *)sample.chain, kept->size - sizeof(*words) });
}

static struct error *sched_add(struct inject *inject, const struct item *item, struct output *chain)
{
	const struct tracepoint *tracepoint;

	TRY(tracepoint_of(&inject->tracepoints, inject->input->source->recording, item->event,
			  &tracepoint));

	const char *name = tracepoint->name ?: "";

	if (text_equal(name, "sched:sched_switch"))
		return switch_keep(inject, item);
	if (text_after(name, "sched:sched_stat_"))
		return sleep_add(inject, item, tracepoint);
	if (text_equal(name, "sched:sched_process_exit"))
		return NULL;
	return item_rewrite(item, inject->rewrite, chain);
}

/* Adds the mappings of the code that JITs have made before the item. */
static struct error *jitted_mappings_add(struct inject *inject, const struct item *item)
{
	const struct recorded_event *event = inject->input->source->recording->events.items[0];
	struct mmap_record mmap;

	for (uint64_t time = item->time; jitted_next(&inject->jitted, &time, &mmap);
	     time = item->time) {
		struct sample_id id = { mmap.pid, mmap.tid, MAX(time, inject->time),
					event->ids.count ? event->ids.items[0] : 0 };

		inject->record.size = 0;
		mmap2_record_encode(&mmap, PERF_RECORD_MISC_USER, &event->attr, &id,
				    &inject->record);
		TRY(output_flush(&inject->record));
		TRY(rewrite_add(inject->rewrite, (const void *)inject->record.data, event,
				(struct bytes){ 0 }));
	}
	inject->time = MAX(inject->time, item->time);
	return NULL;
}

/* A JIT reports its memory anew with each change of protection, which would unmap those files. */
static struct error *jit_follow(struct inject *inject, const struct item *item, bool *is_dropped)
{
	uint32_t type = item->record->type;
	struct mmap_record mmap;

	if (!item->event)
		return NULL;
	TRY(jitted_mappings_add(inject, item));
	if ((type != PERF_RECORD_MMAP && type != PERF_RECORD_MMAP2) ||
	    !mmap_record_decode(item->record, &mmap))
		return NULL;

	struct object_mapping mapping = object_mapping_of(&mmap, item->time);

	if (mapping_is_jitdump(&mapping))
		return jitted_add_dump(&inject->jitted, &mapping);
	*is_dropped = (mapping_kind(&mapping) == OBJECT_JIT || mapping_is_memfd(&mapping)) &&
		      jitted_is_hidden_by(&inject->jitted, &mmap);
	return NULL;
}

static struct error *build_id_add(struct recording *recording, const struct dso *dso,
				  struct build_id id)
{
	struct recorded_build_id entry = { arena_text(&recording->arena, dso->path), id,
					   dso->in_kernel ? PERF_RECORD_MISC_KERNEL :
							    PERF_RECORD_MISC_USER };

	vector_each(known, &recording->build_ids) {
		if (text_equal(known->path, dso->path))
			return NULL;
	}
	TRY_ALLOCATE(entry.path);
	return vector_push(&recording->build_ids, entry);
}

/* In the order of their mappings. */
static struct error *build_ids_add(struct session *session, struct recording *recording)
{
	CLEANUP(id_map_free) struct id_map dso_by_object = { 0 };
	struct object *object;

	vector_each(dso, &session->dsos) {
		if ((*dso)->object && !(*dso)->is_jit)
			TRY(id_map_set(&dso_by_object, (uintptr_t)(*dso)->object, (*dso)->id));
	}
	for (size_t i = 0; (object = object_set_at(session->objects, i)); i++) {
		uint32_t dso = id_map_get(&dso_by_object, (uintptr_t)object);
		struct build_id id =
			dso == NO_ID ? (struct build_id){ 0 } : object_build_id(object);

		if (id.size > 0)
			TRY(build_id_add(recording, session->dsos.items[dso], id));
	}
	return NULL;
}

static struct error *names_add(struct inject *inject)
{
	struct session *session = inject->input->session;
	struct recording *recording = inject->input->source->recording;

	if (recording->extras.names.size)
		return NULL;
	TRY(name_store_open(session->objects, &inject->store));
	TRY(names_keep(session, inject->store));
	recording->extras.is_foreign = !recording->extras.present;
	return name_store_finish(inject->store, &recording->extras.names);
}

static struct error *inject_run(void *data, UNUSED struct invocation *invocation)
{
	struct inject_settings *settings = data;
	struct rewrite_options options = { { .path = settings->output ?: "-", .replace = true },
					   .unwinds = settings->sched_stat };
	CLEANUP(inject_free) struct inject inject = { 0 };
	AUTO_OUTPUT struct output chain = { 0 };
	AUTO_NOTES struct notes notes = { 0 };

	if (path_is_standard(settings->output) && isatty(STDOUT_FILENO))
		return error_hint(error_new(ERROR_USAGE, "a recording is not for a terminal"),
				  "name a file with -o, or redirect the output");
	options.keeps_trace = settings->input.keeps_trace = !input_is_series(&settings->input);
	TRY(input_open_file(&settings->input, &inject.input));
	TRY(input_check_single(inject.input, "'tacho inject'"));
	TRY(input_check_result(inject.input, settings->output));
	TRY(input_start(inject.input, (struct input_needs){ .whole_groups = true,
							    .streams = true,
							    .skip_lines = true,
							    .skip_names = !settings->names }));
	TRY(rewrite_open(inject.input->source->recording, &options, &inject.rewrite));
	inject.jitted.options = object_set_options(inject.input->session->objects);
	for (const struct item *item;;) {
		TRY(session_next(inject.input->session, &item));
		if (item->kind == ITEM_END)
			break;

		bool is_dropped = item->kind == ITEM_WAIT;

		if (settings->names && !is_dropped)
			TRY(jit_follow(&inject, item, &is_dropped));
		if (item->kind == ITEM_SAMPLE && settings->sched_stat)
			TRY(sched_add(&inject, item, &chain));
		else if (!is_dropped)
			TRY(item_rewrite(item, inject.rewrite, &chain));
	}
	if (settings->build_ids || settings->names)
		TRY(build_ids_add(inject.input->session, inject.input->source->recording));
	if (settings->names)
		TRY(names_add(&inject));
	TRY(rewrite_finish(inject.rewrite));
	jitted_describe(&inject.jitted, &notes);
	message_notes(&notes);
	return input_damage(inject.input);
}

const struct command inject_command = {
	.name = "inject",
	.summary = "write a recording again, with build ids or names added",
	.usage = "[-b] [--jit] [-s] [-i FILE] [-o FILE]",
	.description = "Copies a recording, tacho's or perf's, from a file or a pipe, compressed "
		       "or not. The copy is not compressed.\n\n"
		       "tacho reads jitdumps directly. --jit lets perf read them too, and lets "
		       "annotate show the instructions of their code. It needs a recording on the "
		       "monotonic clock, which is tacho's default and perf's with -k mono. If the "
		       "jitted-*.so files are removed, tacho still has the names.",
	.tables =
		(const struct option_table[]){
			{ "What to add", inject_options },
			{ "Input", input_file_options, offsetof(struct inject_settings, input) },
			{ "Names", input_name_options, offsetof(struct inject_settings, input) },
			{ 0 } },
	.settings_size = sizeof(struct inject_settings),
	.run = inject_run,
};
