#include "session/quality.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "session/cut_hints.h"
#include "session/event_kind.h"
#include "session/pipeline.h"
#include "session/symbolize.h"
#include "wire/auxtrace.h"

/* A few samples fall in the middle of every exec and exit; they are marked, but not worth a note.
 */
enum { NOTABLE_SAMPLES = 3, NOTABLE_PERCENT = 1 };

/* Whether the fault lies with the dso of the last frame. */
static bool is_dsos_fault(unsigned end)
{
	return end == STACK_CUT_NO_RULE || end == STACK_CUT_NO_BINARY ||
	       end == STACK_CUT_NO_FRAME_POINTER;
}

struct error *quality_count_sample(struct session *session, const struct item *item)
{
	struct pipeline *pipeline = pipeline_of(session);
	const struct location *location = item->location;

	/* The off-CPU stage has said why a wait has no stack, and a wait for a CPU repeats one. */
	if (recorded_is_runnable(item->event) ||
	    (recorded_is_off_cpu(item->event) &&
	     (!item->sample->ip || item->sample->ip == IP_UNCAUGHT)))
		return NULL;
	session->quality.samples++;
	session->quality.stack_ends[item->end]++;
	/* A sample with no ip has nothing to name. */
	if (location->offset == 0 && !location->dso->object)
		return NULL;
	for (uint32_t i = 1; is_dsos_fault(item->end) && i < item->frame_count; i++) {
		if (item->frames[i].location->cut == item->end)
			dso_state_of(item->frames[i - 1].location->dso)->stacks_cut++;
	}
	TRY(vector_extend(&pipeline->samples_at, (size_t)location->id + 1));
	pipeline->samples_at.items[location->id]++;
	return NULL;
}

static void trace_count(struct quality *quality, uint64_t flags)
{
	quality->traces_truncated += !!(flags & PERF_AUX_FLAG_TRUNCATED);
	quality->traces_partial += !!(flags & PERF_AUX_FLAG_PARTIAL);
	quality->traces_collided += !!(flags & PERF_AUX_FLAG_COLLISION);
}

struct error *quality_count(struct pipeline *pipeline)
{
	struct quality *quality = &pipeline->session.quality;
	const struct slot *slot = pipeline->slot;
	const struct record *record = slot->source.record;
	uint64_t lost;

	if (slot_is_sample(slot))
		return pipeline->options.owner_counts_samples || pipeline->last_stage ?
			       NULL :
			       quality_count_sample(&pipeline->session, &pipeline->item);
	pipeline->sideband_records +=
		record->type != PERF_RECORD_SWITCH && record->type != PERF_RECORD_SWITCH_CPU_WIDE;
	quality->malformed += slot->context.malformed;
	quality->throttles += record->type == PERF_RECORD_THROTTLE;
	if (record->type == PERF_RECORD_AUX)
		trace_count(quality, aux_record_flags(record));
	if (record->type == PERF_RECORD_LOST && lost_record_decode(record, &lost))
		quality->lost_in_rings += lost;
	if (record->type == PERF_RECORD_LOST_SAMPLES && lost_record_decode(record, &lost))
		quality->lost_samples += lost;
	return NULL;
}

static double percent_of(const struct quality *quality, uint64_t count)
{
	return 100.0 * (double)count / (double)MAX(quality->samples, 1);
}

static bool is_notable(const struct quality *quality, uint64_t count)
{
	return count >= NOTABLE_SAMPLES && percent_of(quality, count) >= NOTABLE_PERCENT;
}

static void trace_loss_describe(uint64_t count, const char *why, const char *fix,
				struct notes *notes)
{
	if (count)
		notes_add_as(notes, NOTE_LOSS, fix,
			     "lost a part of the hardware trace %" PRIu64 " time%s because %s",
			     count, count == 1 ? "" : "s", why);
}

static void trace_describe(const struct quality *quality, struct notes *notes)
{
	trace_loss_describe(quality->traces_truncated, "the AUX area was full",
			    "give a larger area with -m ,SIZE, or trace less: with --filter for "
			    "intel_pt, or a longer period for arm_spe",
			    notes);
	trace_loss_describe(quality->traces_partial, "the hardware left gaps in it",
			    "some processors cannot trace while they host a virtual machine",
			    notes);
	trace_loss_describe(quality->traces_collided, "a sample began before the last had ended",
			    "give a longer period with -c", notes);
}

static void records_describe(struct session *session, struct notes *notes)
{
	struct source *source = pipeline_of(session)->source;
	const struct quality *quality = &session->quality;
	struct losses losses = { 0 };

	/*
	 * tacho's recorder has stored a note on each loss, with its cause. perf repeats at the end,
	 * for each event, what the rings have reported already.
	 */
	if (source->losses)
		losses = source->losses(source);
	else if (!session->recording->extras.present)
		losses.of[LOSS_RECORDS] = MAX(quality->lost_in_rings, quality->lost_samples);
	losses_describe(&losses, quality->samples, notes);
	if (quality->throttles)
		notes_add_as(notes, NOTE_LOSS,
			     "sample less often with -F or -c, or raise "
			     "kernel.perf_event_max_sample_rate",
			     "the kernel throttled sampling %" PRIu64
			     " times, so busy stretches have too few samples",
			     quality->throttles);
	if (quality->malformed)
		notes_add_as(notes, NOTE_LOSS, NULL,
			     "%" PRIu64
			     " records do not fit their event's layout, and were left out",
			     quality->malformed);
}

void quality_describe_cuts(const struct recording *recording, const struct quality *quality,
			   struct notes *notes)
{
	uint64_t cut = quality->samples - quality->stack_ends[STACK_WHOLE] -
		       quality->stack_ends[STACK_CUT_NOT_SAMPLED];
	unsigned most = STACK_CUT_COPY;

	for (unsigned end = most; end < STACK_END_COUNT; end++) {
		if (end != STACK_CUT_NOT_SAMPLED &&
		    quality->stack_ends[end] > quality->stack_ends[most])
			most = end;
	}
	if (!is_notable(quality, cut))
		return;
	bool in_dso = is_dsos_fault(most) && quality->worst_cut.stacks;
	notes_add(notes, cut_hint(recording, quality, most),
		  "%" PRIu64 " of %" PRIu64 " stacks (%.1f%%) are cut%s: %s%s%s", cut,
		  quality->samples, percent_of(quality, cut),
		  quality->stack_ends[most] == cut ? "" : ", most of them", stack_end_name(most),
		  in_dso ? " for " : "", in_dso ? quality->worst_cut.name : "");
}

static void unnamed_describe(const struct quality *quality, struct notes *notes)
{
	char share[48] = "";

	if (!is_notable(quality, quality->unnamed))
		return;
	if (quality->worst_unnamed.samples < quality->unnamed)
		snprintf(share, sizeof(share), " (%s%" PRIu64 " of them)",
			 quality->worst_unnamed.may_be_more ? "at least " : "",
			 quality->worst_unnamed.samples);
	vector_each(note, &quality->worst_unnamed.why.list)
		notes_add(notes, note->hint,
			  "%" PRIu64 " of %" PRIu64 " samples (%.1f%%) have no name: %s%s",
			  quality->unnamed, quality->samples, percent_of(quality, quality->unnamed),
			  note->message, share);
}

static void unnamed_explain(const struct dso *dso, enum unresolved_reason reason, struct notes *why)
{
	if (dso->object)
		object_explain_gap(dso->object, reason, why);
	if (why->list.count == 0)
		notes_add(why, "if mmap records were lost, record again with a larger -m", "%s",
			  unresolved_reason_name(reason));
}

/* Explains the dso and reason that cost the most samples their names. */
static struct error *unnamed_summarize(struct session *session, struct quality *summary)
{
	const struct pipeline *pipeline = pipeline_of(session);
	AUTO_FREE uint64_t *counts =
		calloc(session->dsos.count * NAME_GAP_COUNT + 1, sizeof(*counts));
	size_t worst = 0;

	TRY_ALLOCATE(counts);
	for (size_t id = 0; id < pipeline->samples_at.count; id++) {
		const struct function *function;

		if (pipeline->samples_at.items[id] == 0)
			continue;
		TRY(names_function(session, session->locations.items[id], &function));
		if (function->kind != FUNCTION_UNNAMED)
			continue;
		size_t at = (size_t)function->dso->id * NAME_GAP_COUNT + function->gap;
		counts[at] += pipeline->samples_at.items[id];
		summary->unnamed += pipeline->samples_at.items[id];
		worst = counts[at] > counts[worst] ? at : worst;
	}
	AUTO_NOTES struct notes why = { 0 };
	const struct notes *earlier = &session->quality.worst_unnamed.why;

	if (counts[worst])
		unnamed_explain(session->dsos.items[worst / NAME_GAP_COUNT], worst % NAME_GAP_COUNT,
				&why);
	if (why.list.count && earlier->list.count &&
	    text_equal(why.list.items[0].message, earlier->list.items[0].message))
		counts[worst] += summary->worst_unnamed.samples;
	notes_add_all(&summary->worst_unnamed.why,
		      counts[worst] > summary->worst_unnamed.samples ? &why : earlier);
	summary->worst_unnamed.samples = MAX(summary->worst_unnamed.samples, counts[worst]);
	summary->worst_unnamed.may_be_more = session->quality.unnamed > 0;
	return NULL;
}

struct error *quality_summarize(struct session *session, struct quality *summary)
{
	*summary = session->quality;
	summary->worst_unnamed.why = (struct notes){ 0 };
	vector_each(dso, &session->dsos) {
		if (dso_state_of(*dso)->stacks_cut <= summary->worst_cut.stacks)
			continue;
		summary->worst_cut.stacks = dso_state_of(*dso)->stacks_cut;
		snprintf(summary->worst_cut.name, sizeof(summary->worst_cut.name), "%s",
			 (*dso)->name);
	}
	return unnamed_summarize(session, summary);
}

void quality_describe_stages(struct session *session, struct notes *notes)
{
	for (struct stage *stage = pipeline_of(session)->last_stage; stage; stage = stage->input) {
		if (stage->describe)
			stage->describe(stage, notes);
	}
	if (session->watch)
		watch_add_notes(session->watch, notes);
}

struct error *quality_describe(struct session *session, struct notes *notes)
{
	struct quality summary;
	struct error *error = quality_summarize(session, &summary);

	notes_add_all(notes, &session->recording->extras.notes);
	if (session->recording->is_stat && summary.samples == 0)
		notes_add(notes, "'tacho stat report' prints them",
			  "the recording holds counts, and no samples");
	records_describe(session, notes);
	trace_describe(&session->quality, notes);
	quality_describe_stages(session, notes);
	quality_describe_cuts(session->recording, &summary, notes);
	unnamed_describe(&summary, notes);
	object_set_add_notes(session->objects, notes);
	if (pipeline_of(session)->parts)
		notes_add_all(notes, &pipeline_of(session)->parts->notes);
	notes_free(&summary.worst_unnamed.why);
	return error;
}
