#include "recorder/album.h"

#include <errno.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "profile/names.h"
#include "recorder/machine.h"
#include "recorder/off_cpu.h"
#include "recorder/tracing_data.h"

static struct error *writer_renew(struct album *album)
{
	struct writer_options options = { .path = album->options.path,
					  .compression = album->options.compression };

	writer_close(TAKE(album->writer));
	return writer_open(&options, &album->recording, &album->writer);
}

struct error *album_open(struct album *album, const struct album_options *options)
{
	*album = (struct album){ .options = *options };
	album->options.timestamp_name |= options->is_series;
	TRY(writer_renew(album));
	if (album->options.timestamp_name && writer_is_pipe(album->writer))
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
		attr.sample_max_stack = CHAIN_MOST_FRAMES;
		attr.sample_regs_user = sampling->user_registers ? attr.sample_regs_user : 0;
	}
	if (!attr.sample_regs_user)
		attr.sample_type &= ~(uint64_t)PERF_SAMPLE_REGS_USER;
	if (sampling->with_period)
		attr.sample_type |= PERF_SAMPLE_PERIOD;
	return attr;
}

/* perf's own off-CPU samples come from BPF, and readers know the event by that and its name. */
static void event_make_off_cpu(struct recorded_event *event)
{
	event->name = OFF_CPU_EVENT_NAME;
	event->attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	event->attr.context_switch = false;
	event->attr.sample_type &= ~(uint64_t)PERF_SAMPLE_REGS_USER;
	event->attr.sample_type |= PERF_SAMPLE_PERIOD;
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
	}
	if (sampling->off_cpu)
		event_make_off_cpu(*vector_last(&stored->events));
	return NULL;
}

struct error *album_describe(struct album *album, const struct recording *live,
			     const struct sampling_options *sampling,
			     const struct event_list *events)
{
	struct recording *recording = &album->recording;

	recording->tool_version = album->options.tool_version;
	for (char *const *word = album->options.command_line; word && *word; word++)
		TRY(vector_push(&recording->command_line, *word));
	TRY(events_derive(recording, live, sampling));
	TRY(machine_describe(recording));
	return tracing_data_gather(recording, events);
}

bool album_changes_layout(const struct album *album, const struct recorded_event *live)
{
	return album->recording.events.items[live->index]->attr.sample_type !=
	       live->attr.sample_type;
}

struct error *album_add_record(struct album *album, const struct record *record, uint64_t time)
{
	struct recording *recording = &album->recording;

	if (record->type == PERF_RECORD_SAMPLE) {
		if (album->samples++ == 0)
			recording->first_sample_time = time;
		recording->last_sample_time = MAXIMUM(recording->last_sample_time, time);
	} else if (album->options.is_series) {
		TRY(ledger_add(&album->ledger, record, time));
	}
	return writer_add(album->writer, record);
}

struct error *album_add_sample(struct album *album, uint32_t index, const struct sample *sample)
{
	const struct recorded_event *event = album->recording.events.items[index];

	album->encoded.size = 0;
	if (!sample_encode(sample, &event->attr, &album->encoded))
		return error_new(ERROR_FAILED, "a sample of '%s' is too long for a record",
				 event->name);
	TRY(output_flush(&album->encoded));
	return album_add_record(album, (const struct record *)album->encoded.data,
				sample->stamp.time);
}

static struct error *build_ids_gather(struct recording *recording, const struct session *session)
{
	recording->build_ids.count = 0;
	vector_each(module, &session->modules) {
		if (!(*module)->object)
			continue;
		struct recorded_build_id entry = {
			.path = (*module)->path,
			.id = object_build_id((*module)->object),
			.cpu_mode = (*module)->in_kernel ? PERF_RECORD_MISC_KERNEL :
							   PERF_RECORD_MISC_USER,
		};
		if (entry.id.size)
			TRY(vector_push(&recording->build_ids, entry));
	}
	return NULL;
}

/* The names stay the caller's. */
static struct error *extras_gather(struct album *album, struct session *session,
				   const struct notes *notes, struct output *names)
{
	struct recording_extras *extras = &album->recording.extras;
	const struct recording_extras *live = &session->recording->extras;

	TRY(build_ids_gather(&album->recording, session));
	for (size_t i = album->commands_stored; i < live->commands.count; i++)
		TRY(vector_push(&extras->commands, live->commands.items[i]));
	notes_add_all(&extras->notes, notes);
	extras->present = true;
	TRY(names_save(session, names));
	TRY(output_flush(names));
	extras->names = (struct bytes){ (const uint8_t *)names->data, names->size };
	return NULL;
}

static char *name_with_time(const char *path, uint64_t wall_time)
{
	time_t seconds = (time_t)(wall_time / SECOND);
	char text[32] = "";
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(text, sizeof(text), "%Y%m%d%H%M%S", &local);
	return text_format("%s.%s%02u", path, text,
			   (unsigned)(wall_time % SECOND / (10 * MILLISECOND)));
}

/* Two files finished within a hundredth of a second must not share a name. */
static struct error *file_rename(struct album *album)
{
	const char *path = album->options.path;

	for (uint64_t time = clock_read(CLOCK_REALTIME);; time += 10 * MILLISECOND) {
		AUTO_FREE char *name = name_with_time(path, time);

		TRY_ALLOCATE(name);
		if (access(name, F_OK) == 0)
			continue;
		if (rename(path, name) != 0)
			return error_system(errno, "cannot rename %s to %s", path, name);
		TRY(vector_reserve(&album->finished, album->finished.count + 1));
		album->finished.items[album->finished.count++] = TAKE(name);
		return NULL;
	}
}

static void series_trim(struct album *album)
{
	char **names = album->finished.items;

	if (album->finished.count <= (album->options.most_files ?: 1))
		return;
	if (album->options.most_files)
		unlink(names[0]);
	free(names[0]);
	memmove(names, names + 1, --album->finished.count * sizeof(*names));
}

struct error *album_finish(struct album *album, struct session *session, const struct notes *notes,
			   struct stored_file *file)
{
	AUTO_OUTPUT struct output names = { 0 };
	/* Without its names the file is still worth finishing. */
	struct error *error = extras_gather(album, session, notes, &names);

	error = error_first(error, writer_finish(album->writer));
	album->recording.extras.names = (struct bytes){ 0 };
	*file = (struct stored_file){ album->options.path, album->samples,
				      writer_size(album->writer),
				      writer_plain_size(album->writer) };
	if (error || !album->options.timestamp_name)
		return error;
	TRY(file_rename(album));
	series_trim(album);
	file->path = *vector_last(&album->finished);
	return NULL;
}

/* An exec that is still in the queue has its command line here already, and keeps it. */
static struct error *commands_renew(struct album *album, const struct recording *live)
{
	const struct recorded_command *commands = live->extras.commands.items;
	size_t stored = live->extras.commands.count;

	while (stored > 0 && commands[stored - 1].time > album->ledger.time)
		stored--;
	album->commands_stored = stored;
	album->recording.extras.commands.count = 0;
	return ledger_copy_commands(&album->ledger, live, &album->recording);
}

struct error *album_continue(struct album *album, const struct recording *live)
{
	struct recording *recording = &album->recording;
	AUTO_OUTPUT struct output known = { 0 };

	album->earlier_size += writer_size(album->writer);
	album->samples = recording->first_sample_time = recording->last_sample_time = 0;
	recording->build_ids.count = 0;
	recording->extras.present = false;
	notes_free(&recording->extras.notes);
	TRY(commands_renew(album, live));
	TRY(ledger_replay(&album->ledger, &recording->events.items[0]->attr, &known));
	TRY(writer_renew(album));
	TRY(writer_add_all(album->writer, known.data, known.size));
	TRY(writer_start(album->writer));
	album->opening_size = writer_size(album->writer);
	return NULL;
}

void album_close(struct album *album)
{
	writer_close(album->writer);
	recording_free(&album->recording);
	ledger_free(&album->ledger);
	vector_each(name, &album->finished)
		free(*name);
	vector_free(&album->finished);
	output_free(&album->encoded);
}
