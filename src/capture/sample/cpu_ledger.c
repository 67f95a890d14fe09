#include "capture/sample/cpu_ledger.h"

struct thread_account *ledger_find(const struct cpu_ledger *ledger, int32_t tid)
{
	uint32_t index = id_map_get(&ledger->by_tid, (uint32_t)tid);

	return index == NO_ID ? NULL : &ledger->threads.items[index];
}

struct thread_account *ledger_open(struct cpu_ledger *ledger, int32_t pid, int32_t tid)
{
	struct thread_account *thread = ledger_find(ledger, tid);
	uint32_t index = (uint32_t)ledger->threads.count;

	if (thread || tid <= 0 || pid <= 0)
		return thread;
	if (error_discard(vector_reserve(&ledger->threads, index + 1)) ||
	    error_discard(id_map_set(&ledger->by_tid, (uint32_t)tid, index))) {
		ledger->has_lost_threads = true;
		return NULL;
	}
	thread = &ledger->threads.items[ledger->threads.count++];
	*thread = (struct thread_account){ .pid = pid, .tid = tid };
	return thread;
}

void ledger_close(struct cpu_ledger *ledger, struct thread_account *thread)
{
	const struct thread_account *last = vector_last(&ledger->threads);
	uint32_t index = (uint32_t)(thread - ledger->threads.items);

	id_map_probe(&ledger->by_tid, (uint32_t)last->tid)->id_plus_one = index + 1;
	id_map_remove(&ledger->by_tid, (uint32_t)thread->tid);
	*thread = *last;
	ledger->threads.count--;
}

void ledger_charge(struct cpu_ledger *ledger, struct thread_account *thread, uint64_t time)
{
	thread->cpu_time += time;
	ledger->cpu_time += time;
	ledger_uncover(ledger, thread, time);
}

bool ledger_advance(struct cpu_ledger *ledger, struct thread_account *thread, uint64_t time)
{
	if (thread->running_since < ledger->trusted_from)
		thread->running_since = 0;
	if (!thread->running_since)
		return false;
	if (time > thread->running_since) {
		ledger_charge(ledger, thread, time - thread->running_since);
		thread->running_since = time;
	}
	return true;
}

void ledger_run(struct thread_account *thread, int32_t cpu, uint64_t time)
{
	thread->running_since = time;
	thread->cpu = cpu;
	thread->cpus |= UINT64_C(1) << (cpu & 63);
}

void ledger_cover(struct cpu_ledger *ledger, struct thread_account *thread, uint64_t time)
{
	thread->unsampled -= (int64_t)time;
	ledger->unsampled -= (int64_t)time;
}

void ledger_uncover(struct cpu_ledger *ledger, struct thread_account *thread, uint64_t time)
{
	thread->unsampled += (int64_t)time;
	ledger->unsampled += (int64_t)time;
}

uint64_t ledger_unsampled(const struct cpu_ledger *ledger, const struct thread_account *thread,
			  uint64_t slack)
{
	int64_t time = MIN(thread->unsampled, ledger->unsampled) - (int64_t)slack;

	return time > 0 ? (uint64_t)time : 0;
}

void ledger_free(struct cpu_ledger *ledger)
{
	vector_free(&ledger->threads);
	id_map_free(&ledger->by_tid);
}
