#include "recorder/trace_store.h"

#include <inttypes.h>

#include "capture/auxtrace/aux_info.h"
#include "capture/auxtrace/aux_rings.h"
#include "event/trace_pmu.h"
#include "wire/encode.h"

static void timing_check(const struct plan *plan, const struct time_conversion *conversion)
{
	const struct event *event = plan->aux.event;
	const char *term = event->trace == TRACE_INTEL_PT ? "tsc" : "ts_enable";
	bool has_times = event->attr.config & trace_pmu_mask(event->pmu, term);

	if (plan->target->per_thread || (has_times && conversion->is_known))
		return;
	notes_add(plan->options.notes, "record with --per-thread",
		  "a decoder cannot tell whose trace a CPU's is, because %s",
		  has_times ? "the kernel cannot convert the hardware's times" :
			      "the event asks for no times");
}

struct error *trace_store_open(struct trace_store *store, const struct plan *plan,
			       struct profiler *profiler, struct rotation *files)
{
	if (!plan->aux.event)
		return NULL;
	*store = (struct trace_store){ profiler->aux_rings, files, plan->aux.event->trace,
				       !plan->target->per_thread };
	if (!store->rings->list.count)
		return error_hint(
			error_new(ERROR_FAILED,
				  "none of the chosen CPUs or threads can be traced by %s",
				  plan->aux.event->pmu),
			"'lscpu -e' lists the CPUs that are online");
	vector_each(event, &files->recording.events)
		(*event)->attr.context_switch = plan->events.items[(*event)->index].keeps_switches;
	timing_check(plan, &store->rings->conversion);
	TRY(aux_info_encode(plan, &store->rings->conversion, &store->info));
	return trace_store_begin_file(store);
}

/*
 * Tells a decoder that a CPU's trace is this thread's from then on. perf's decoder for Arm SPE
 * heeds only a switch that names the next thread, and a task's own switches name none.
 */
static struct error *running_write(const struct trace_store *store, struct sample_id thread)
{
	bool is_spe = store->kind == TRACE_ARM_SPE;
	AUTO_OUTPUT struct output record = { 0 };

	record_begin(is_spe ? PERF_RECORD_SWITCH_CPU_WIDE : PERF_RECORD_ITRACE_START,
		     is_spe ? PERF_RECORD_MISC_SWITCH_OUT : 0, &record);
	output_u32(&record, (uint32_t)thread.pid);
	output_u32(&record, (uint32_t)thread.tid);
	if (is_spe)
		thread.pid = thread.tid = -1;
	sample_id_encode(&thread, &store->files->recording.events.items[0]->attr, &record);
	record_end(0, &record);
	TRY(output_flush(&record));
	return writer_add(store->files->writer, (const struct record *)record.data);
}

struct error *trace_store_begin_file(struct trace_store *store)
{
	if (!store->rings)
		return NULL;
	store->file_has_trace = false;
	TRY(writer_add_trace_info(store->files->writer, store->info.data, store->info.size));
	/* The kernel says only once whose trace a CPU begins with, and after that only switches. */
	vector_each(thread, &store->running) {
		if (thread->id)
			TRY(running_write(store, *thread));
	}
	return NULL;
}

struct error *trace_store_follow(struct trace_store *store, const struct item *item)
{
	uint32_t type = item->record->type;
	bool is_switch = type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE;
	bool begins = type == PERF_RECORD_ITRACE_START ||
		      (is_switch && !(item->record->misc & PERF_RECORD_MISC_SWITCH_OUT));
	struct sample_id thread;

	if (!store->is_per_cpu || !begins ||
	    !sample_id_decode(item->record, &item->event->attr, &thread) || thread.cpu < 0)
		return NULL;
	TRY(vector_extend(&store->running, (size_t)thread.cpu + 1));
	bool is_new = store->running.items[thread.cpu].tid != thread.tid;
	store->running.items[thread.cpu] = thread;
	return is_new && store->kind == TRACE_ARM_SPE && type != PERF_RECORD_SWITCH_CPU_WIDE ?
		       running_write(store, thread) :
		       NULL;
}

struct error *trace_store_write(struct trace_store *store, uint64_t max_size, bool *has_written)
{
	struct aux_chunk *chunk = store->rings ? aux_rings_take(store->rings) : NULL;
	struct error *error = NULL;

	for (struct aux_chunk *next; chunk; chunk = next) {
		if (!error && writer_size(store->files->writer) < max_size) {
			error = writer_add_trace(store->files->writer, &chunk->record,
						 chunk->trace);
			store->size += chunk->record.size;
			*has_written = store->file_has_trace = true;
		}
		next = chunk->next;
		free(chunk);
	}
	return error;
}

void trace_store_describe(const struct trace_store *store, const char *path, struct notes *notes)
{
	AUTO_OUTPUT struct output hint = { 0 };

	if (!store->rings)
		return;
	auxtrace_hint_write(path, &hint);
	if (store->size)
		notes_add_as(notes, NOTE_INFO, output_string(&hint),
			     "recorded %" PRIu64 " bytes of hardware trace, which perf decodes",
			     store->size);
	else
		notes_add(notes, "check the filter, the modifiers u and k, and the CPUs",
			  "the hardware wrote no trace");
}

void trace_store_free(struct trace_store *store)
{
	output_free(&store->info);
	vector_free(&store->running);
}
