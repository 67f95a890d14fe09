#include "recorder/rotation.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"
#include "recorder/host_info.h"
#include "session/event_kind.h"
#include "session/symbolize.h"
#include "session/variable.h"

static struct error *writer_renew(struct rotation *files)
{
	struct writer_options options = { .path = files->options.path,
					  .compression = files->options.compression,
					  .interrupt = files->options.interrupt,
					  .predecessor = files->writer };
	struct writer *finished = TAKE(files->writer);
	struct error *error = writer_open(&options, &files->recording, &files->writer);

	writer_close(finished);
	return error;
}

struct error *rotation_open(struct rotation *files, const struct rotation_options *options)
{
	*files = (struct rotation){ .options = *options };
	files->options.timestamp_name |= options->is_series;
	TRY(writer_renew(files));
	if (files->options.timestamp_name && !writer_path(files->writer))
		return error_hint(error_new(ERROR_USAGE, "a pipe cannot be switched or renamed"),
				  "name a file with -o");
	return NULL;
}

static struct event_attr attr_as_stored(const struct sampling_options *sampling,
					struct event_attr attr)
{
	if (sampling_unwinds(&attr)) {
		attr.sample_type &= ~(uint64_t)PERF_SAMPLE_STACK_USER;
		attr.sample_stack_user = 0;
		attr.sample_max_stack = CHAIN_MAX_FRAMES;
		attr.sample_regs_user = sampling->user_registers ? attr.sample_regs_user : 0;
	}
	if (!attr.sample_regs_user)
		attr.sample_type &= ~(uint64_t)PERF_SAMPLE_REGS_USER;
	if (sampling->with_period)
		attr.sample_type |= PERF_SAMPLE_PERIOD;
	return attr;
}

/* Not bpf-output, as perf's own off-CPU event is: perf would take the raw data for its own. */
static void event_make_wait(struct recorded_event *event)
{
	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	event->attr.sample_period = 1;
	event->attr.sample_max_stack = CHAIN_MAX_FRAMES;
	event->attr.context_switch = false;
	event->attr.sample_type &= ~(uint64_t)PERF_SAMPLE_REGS_USER;
	event->attr.sample_type |= PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW;
	event->attr.sample_regs_user = 0;
}

static struct error *events_derive(struct recording *stored, const struct recording *live,
				   const struct sampling_options *sampling)
{
	vector_each(from, &live->events) {
		struct event_attr attr = attr_as_stored(sampling, (*from)->attr);
		struct recorded_event *event;

		attr.context_switch = sampling->switch_events && (*from)->index == 0;
		TRY(recording_add_event(stored, &attr, (*from)->name, &event));
		event->leader = (*from)->leader;
		event->group_name = (*from)->group_name;
		vector_each(id, &(*from)->ids)
			TRY(recording_add_id(stored, event, *id));
		if (recorded_has_wait_facts(event))
			event_make_wait(event);
	}
	return NULL;
}

struct error *rotation_describe(struct rotation *files, const struct recording *live,
				const struct sampling_options *sampling)
{
	struct recording *recording = &files->recording;

	recording->tool_version = files->options.tool_version;
	for (char *const *word = files->options.command_line; word && *word; word++)
		TRY(vector_push(&recording->command_line, *word));
	files->no_build_ids = sampling->no_build_ids_at_all;
	TRY(events_derive(recording, live, sampling));
	vector_each(event, &recording->events) {
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT)
			recording->tracing_data = live->tracing_data;
	}
	return host_info_describe(recording);
}

/* Of a pipe, only the records are known. */
static uint64_t size_on_disk(const struct rotation *files)
{
	const char *path = writer_path(files->writer);
	struct stat status;

	return path && fstatat(writer_folder(files->writer), text_base_name(path), &status, 0) ==
				       0 ?
		       MAX((uint64_t)status.st_size, writer_size(files->writer)) :
		       writer_size(files->writer) + files->recording.extras.names.size;
}

struct error *rotation_start(struct rotation *files)
{
	TRY(writer_start(files->writer));
	files->opening_size = size_on_disk(files);
	files->header_size = files->opening_size - writer_size(files->writer);
	return NULL;
}

static uint64_t commands_size(const struct recording_extras *extras)
{
	enum { PID_AND_TIME = 20 };
	uint64_t size = 0;

	vector_each(command, &extras->commands)
		size += PID_AND_TIME + strlen(command->text);
	return size;
}

uint64_t rotation_size(const struct rotation *files, const struct session *session)
{
	return files->header_size + writer_size(files->writer) + files->commands_size +
	       commands_size(&session->recording->extras) +
	       (files->names ? name_store_size(files->names) : 0);
}

static bool layout_changes(const struct rotation *files, const struct recorded_event *live)
{
	return files->recording.events.items[live->index]->attr.sample_type !=
	       live->attr.sample_type;
}

static struct error *record_add(struct rotation *files, const struct record *record, uint64_t time)
{
	struct recording *recording = &files->recording;

	if (record->type == PERF_RECORD_SAMPLE) {
		if (files->samples++ == 0)
			recording->first_sample_time = time;
		recording->last_sample_time = MAX(recording->last_sample_time, time);
	}
	return writer_add(files->writer, record);
}

static struct error *sample_add(struct rotation *files, uint32_t index, const struct sample *sample)
{
	const struct recorded_event *event = files->recording.events.items[index];

	files->encoded.size = 0;
	if (!sample_encode(sample, &event->attr, &files->encoded))
		return error_new(ERROR_FAILED, "a sample of '%s' is too long for a record",
				 event->name);
	TRY(output_flush(&files->encoded));
	return record_add(files, (const struct record *)files->encoded.data,
			  sample->sample_id.time);
}

static void wait_note(struct recording_extras *extras, uint64_t start)
{
	if (start < (extras->waits_since ?: extras->start_time))
		extras->waits_since = start;
}

/* Once a lock's variable is a location, its name is stored with those of the code. */
static struct error *lock_name_keep(struct session *session, const struct item *item)
{
	const struct location *variable;
	struct wait_facts facts;

	if (!recorded_is_off_cpu(item->event) || !wait_facts_decode(item->sample->raw, &facts) ||
	    facts.kind != WAIT_LOCK)
		return NULL;
	return variable_locate(session, item, facts.address, &variable);
}

static struct error *sample_store(struct rotation *files, struct session *session,
				  const struct item *item)
{
	/* A reader may lack the binaries that show where the kernel's chain goes astray. */
	bool has_new_chain =
		sampling_unwinds(&item->event->attr) || recorded_has_wait_facts(item->event) ||
		item->end == STACK_CUT_NO_FRAME_POINTER || item->end == STACK_CUT_BAD_FRAME;

	TRY(lock_name_keep(session, item));
	if (recorded_is_wait(item->event))
		wait_note(&files->recording.extras, item->time - MIN(item->period, item->time));
	if (!has_new_chain && !layout_changes(files, item->event))
		return record_add(files, item->record, item->time);
	struct sample sample = *item->sample;
	sample.misc &= ~SAMPLE_MISC_SHORTENED;
	if (has_new_chain) {
		files->chain.size = 0;
		item_write_chain(item, &files->chain);
		TRY(output_flush(&files->chain));
		sample.chain = (const uint64_t *)files->chain.data;
		sample.chain_length = files->chain.size / sizeof(uint64_t);
	}
	return sample_add(files, item->event->index, &sample);
}

struct error *rotation_add_item(struct rotation *files, struct session *session,
				const struct item *item)
{
	return item->kind == ITEM_SAMPLE ? sample_store(files, session, item) :
					   record_add(files, item->record, item->time);
}

struct error *rotation_keep_names(struct rotation *files, struct session *session)
{
	if (!files->names)
		TRY(name_store_open(session->objects, &files->names));
	return names_keep(session, files->names);
}

struct error *rotation_keep(struct rotation *files, struct session *session)
{
	struct recording_extras *extras = &files->recording.extras;

	/* An exec that is still in the queue has its command line already, which comes next time.
	 */
	vector_each(command, &session->recording->extras.commands) {
		struct recorded_command copy = *command;

		if (command->time > session_time(session))
			continue;
		TRY_ALLOCATE(copy.text = arena_text(&extras->texts, command->text));
		TRY(vector_push(&extras->commands, copy));
	}
	files->commands_size = commands_size(extras);
	return rotation_keep_names(files, session);
}

static struct error *build_id_add(void *recording, const char *path, struct build_id id,
				  bool in_kernel)
{
	return vector_push(&((struct recording *)recording)->build_ids,
			   (struct recorded_build_id){ path, id,
						       in_kernel ? PERF_RECORD_MISC_KERNEL :
								   PERF_RECORD_MISC_USER });
}

static struct error *extras_gather(struct rotation *files, struct session *session,
				   const struct notes *notes)
{
	struct recording_extras *extras = &files->recording.extras;

	notes_add_all(&extras->notes, notes);
	extras->present = true;
	TRY(rotation_keep(files, session));
	if (!files->no_build_ids)
		TRY(name_store_each_build_id(files->names, build_id_add, &files->recording));
	return name_store_finish(files->names, &extras->names);
}

struct error *rotation_finish(struct rotation *files, struct session *session,
			      const struct notes *notes, struct stored_file *file)
{
	/* Without its names the file is still worth finishing. */
	struct error *error = extras_gather(files, session, notes);

	error = error_first(error, writer_finish(files->writer));
	uint64_t size = size_on_disk(files);

	files->recording.extras.names = (struct bytes){ 0 };
	files->earlier_size += size;
	*file = (struct stored_file){ files->options.path, files->samples, size,
				      size - writer_size(files->writer) +
					      writer_plain_size(files->writer) };
	if (error || !files->options.timestamp_name)
		return error;
	const char *path = writer_path(files->writer);
	int folder = writer_folder(files->writer);

	free(TAKE(files->finished));
	TRY(series_name_file(folder, path, clock_read(CLOCK_REALTIME), &files->finished));
	file->path = files->finished;
	return series_trim(folder, path, &files->options.retention, files->finished);
}

struct error *rotation_continue(struct rotation *files, struct session *session)
{
	struct recording *recording = &files->recording;
	AUTO_OUTPUT struct output known = { 0 };

	files->samples = recording->first_sample_time = recording->last_sample_time = 0;
	recording->build_ids.count = 0;
	host_info_read_clock(recording);
	recording->extras.present = false;
	recording->extras.waits_since = 0;
	notes_free(&recording->extras.notes);
	files->commands_size = recording->extras.commands.count = 0;
	arena_free(&recording->extras.texts);
	name_store_close(TAKE(files->names));
	TRY(session_replay(session, recording, &known));
	TRY(writer_renew(files));
	TRY(writer_add_all(files->writer, known.data, known.size));
	files->commands_size = commands_size(&recording->extras);
	return rotation_start(files);
}

void rotation_close(struct rotation *files)
{
	writer_close(files->writer);
	recording_free(&files->recording);
	name_store_close(files->names);
	free(files->finished);
	output_free(&files->encoded);
	output_free(&files->chain);
}
