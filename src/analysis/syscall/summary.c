#include "analysis/syscall/summary.h"

struct error *summary_count(struct call_summary *summary, const struct task *task, unsigned events,
			    struct thread_sums **thread)
{
	uint64_t key = summary->is_total ? 0 : id_pair((uint32_t)task->pid, (uint32_t)task->tid);
	uint32_t place;

	TRY(id_map_index(&summary->thread_by_tid, key, &summary->threads, &place,
			 (struct thread_sums){ task->pid, task->tid }));
	*thread = &summary->threads.items[place];
	strncpy((*thread)->name, task->name, sizeof((*thread)->name) - 1);
	(*thread)->events += events;
	summary->events += events;
	return NULL;
}

void summary_set_origin(struct call_summary *summary, uint32_t origin)
{
	if (origin != summary->origin && !summary->is_total)
		id_map_clear(&summary->thread_by_tid);
	summary->origin = origin;
}

static struct error *error_count(struct call_sums *sums, int number)
{
	sums->errors++;
	vector_each(each, &sums->by_error) {
		if (each->number == number)
			return each->count++, NULL;
	}
	return vector_push(&sums->by_error, (struct error_count){ number, 1 });
}

struct error *summary_add(struct call_summary *summary, const struct call *call)
{
	struct task task = { .pid = call->pid, .tid = call->tid, .name = call->thread_name };
	struct thread_sums *thread;

	TRY(summary_count(summary, &task, call->has_start + call->has_end, &thread));
	if (!call->has_end)
		return NULL;
	uint64_t key = id_pair((uint32_t)(thread - summary->threads.items) << 1 | call->is_32_bit,
			       (uint32_t)call->number);
	uint32_t place;

	TRY(id_map_index(&summary->call_by_key, key, &thread->calls, &place,
			 (struct call_sums){ call->syscall, call->number, call->is_32_bit }));
	struct call_sums *sums = &thread->calls.items[place];
	sums->calls++;
	if (call_error(call))
		TRY(error_count(sums, call_error(call)));
	return call->has_start ? distribution_add(&sums->durations, call->duration) : NULL;
}

static int threads_compare(const void *first, const void *second)
{
	const struct thread_sums *a = first, *b = second;

	return COMPARE(a->events, b->events) ?: COMPARE(a->tid, b->tid);
}

static int calls_compare(const void *first, const void *second)
{
	const struct call_sums *a = first, *b = second;

	return COMPARE(b->durations.total, a->durations.total) ?: COMPARE(a->number, b->number);
}

static int errors_compare(const void *first, const void *second)
{
	const struct error_count *a = first, *b = second;

	return COMPARE(a->number, b->number);
}

void summary_sort(struct call_summary *summary)
{
	vector_sort(&summary->threads, threads_compare);
	vector_each(thread, &summary->threads) {
		vector_sort(&thread->calls, calls_compare);
		vector_each(sums, &thread->calls)
			vector_sort(&sums->by_error, errors_compare);
	}
}

void summary_free(struct call_summary *summary)
{
	vector_each(thread, &summary->threads) {
		vector_each(sums, &thread->calls) {
			distribution_free(&sums->durations);
			vector_free(&sums->by_error);
		}
		vector_free(&thread->calls);
	}
	vector_free(&summary->threads);
	id_map_free(&summary->thread_by_tid);
	id_map_free(&summary->call_by_key);
}
