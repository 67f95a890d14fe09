#include "api/samples.h"

#include "session/symbolize.h"

static struct error *frames_add(struct tacho_samples *samples, const struct frame *frame)
{
	const struct location *location = frame->location;
	struct source_frames source;

	TRY(names_frames(samples->session, location, samples->with_lines, &source));
	for (const struct source_frame *at = source.frames; at < source.frames + source.count;
	     at++) {
		bool named = at->function->kind != FUNCTION_UNNAMED;
		struct tacho_frame published = {
			.address = frame->address,
			.function = named ? at->function->name : NULL,
			.reason = named ? NULL : unresolved_reason_name(at->function->gap),
			.object = location->dso->path,
			.file = at->file,
			.line = at->line,
			.inlined = at->function->kind == FUNCTION_INLINED,
			.in_kernel = location->dso->in_kernel,
		};

		TRY(vector_push(&samples->frames, published));
	}
	return NULL;
}

static struct error *sample_publish(struct tacho_samples *samples, const struct item *item)
{
	samples->frames.count = samples->pointers.count = 0;
	for (uint32_t i = 0; i < item->frame_count && !item->frames[i].location->cut; i++)
		TRY(frames_add(samples, &item->frames[i]));
	vector_each(frame, &samples->frames)
		TRY(vector_push(&samples->pointers, frame));
	samples->sample = (struct tacho_sample){
		.event = item->event->name,
		.thread_name = item->task->name,
		.pid = item->task->pid,
		.tid = item->task->tid,
		.cpu = item->sample->sample_id.cpu,
		.time = item->time,
		.period = item->period,
		.cut = item->end == STACK_WHOLE ? NULL : stack_end_name(item->end),
		.frame_count = samples->pointers.count,
		.frames = samples->pointers.items,
	};
	return NULL;
}

static struct error *samples_end(struct tacho_samples *samples)
{
	samples->ended = true;
	if (samples->origin->describe)
		samples->origin->describe(samples);
	TRY(quality_describe(samples->session, samples->notes));
	return TAKE(samples->session->damage);
}

static struct error *samples_next(struct tacho_samples *samples, const struct tacho_sample **sample)
{
	const struct item *item;

	if (!samples->filled && samples->origin->refill)
		TRY(samples->origin->refill(samples));
	do
		TRY(samples->origin->next ? samples->origin->next(samples, &item) :
					    session_next(samples->session, &item));
	while (item->kind == ITEM_RECORD || item->kind == ITEM_PAUSE);
	samples->filled = item->kind == ITEM_SAMPLE;
	if (item->kind != ITEM_SAMPLE)
		return item->kind == ITEM_END ? samples_end(samples) : NULL;
	TRY(sample_publish(samples, item));
	*sample = &samples->sample;
	return NULL;
}

struct tacho_error *tacho_samples_next(struct tacho_samples *samples,
				       const struct tacho_sample **sample)
{
	*sample = NULL;
	struct error *error = samples->ended ? NULL : samples_next(samples, sample);
	samples->ended |= error != NULL;
	return error_publish(error);
}

bool tacho_samples_ended(const struct tacho_samples *samples)
{
	return samples->ended;
}

const char *tacho_samples_note(const struct tacho_samples *samples, size_t index, const char **hint)
{
	return note_publish(samples->notes, index, hint);
}

void tacho_samples_close(struct tacho_samples *samples)
{
	if (samples && samples->origin->close)
		samples->origin->close(samples);
}

void samples_free(struct tacho_samples *samples)
{
	vector_free(&samples->frames);
	vector_free(&samples->pointers);
}
