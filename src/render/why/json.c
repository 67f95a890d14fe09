#include <inttypes.h>

#include "render/tracing/durations.h"
#include "render/why/why.h"

static void row_open(struct json_writer *json)
{
	json_break(json, "\n  ");
	json_open(json, NULL, '{');
}

static void list_open(struct json_writer *json, const char *key)
{
	json_break(json, "\n ");
	json_open(json, key, '[');
}

/* What was not recorded is not 0. */
static void time_put(struct json_writer *json, const char *key, uint64_t time, bool is_known)
{
	if (is_known)
		json_put_ms(json, key, time);
	else
		json_put_text(json, key, NULL);
}

static void threads_put(struct json_writer *json, const struct why_answer *answer)
{
	list_open(json, "threads");
	vector_each(thread, &answer->threads) {
		row_open(json);
		json_put_text(json, "name", thread->name);
		json_put_i64(json, "pid", thread->pid);
		json_put_i64(json, "tid", thread->tid);
		time_put(json, "running_ms", why_running(&thread->times), answer->running_event);
		time_put(json, "runnable_ms", thread->times.of[WHY_RUNNABLE], answer->has_runnable);
		time_put(json, "blocked_ms", thread->times.of[WHY_BLOCKED], answer->has_blocked);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void hot_put(struct json_writer *json, const struct why_answer *answer)
{
	list_open(json, "hot");
	vector_each(function, &answer->hot) {
		row_open(json);
		json_put_text(json, "function", function->name);
		json_put_ms(json, "self_ms", function->self);
		json_put_ms(json, "total_ms", function->total);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void waits_put(struct json_writer *json, const struct why_answer *answer)
{
	list_open(json, "waits");
	vector_each(wait, &answer->waits) {
		row_open(json);
		json_put_text(json, "function", wait->function);
		json_put_text(json, "kind", wait_kind_name(wait->kind));
		json_put_u64(json, "count", wait->all.count);
		json_put_ms(json, "total_ms", wait->all.total);
		json_put_ms(json, "estimated_ms", wait->estimated_time);
		json_put_ms(json, "p50_ms", distribution_percentile(&wait->all, 50));
		json_put_ms(json, "p99_ms", distribution_percentile(&wait->all, 99));
		json_put_ms(json, "max_ms", wait->all.max);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void shares_put(struct json_writer *json, const char *key, const struct why_shares *shares)
{
	json_open(json, key, '[');
	vector_each(share, &shares->list)
		json_put_text(json, NULL, share->function);
	json_close(json, ']');
}

static void locks_put(struct json_writer *json, const struct why_answer *answer)
{
	list_open(json, "locks");
	vector_each(lock, &answer->locks) {
		row_open(json);
		json_put_text(json, "name", lock->name);
		json_put_address(json, "address", lock->address);
		json_put_ms(json, "wait_ms", lock->time);
		shares_put(json, "waiters", &lock->waiters);
		shares_put(json, "holders", &lock->holders);
		json_close(json, '}');
	}
	json_close(json, ']');
}

void why_write_json(const struct why_answer *answer, struct output *output)
{
	struct json_writer json = { output };

	json_open(&json, NULL, '{');
	threads_put(&json, answer);
	hot_put(&json, answer);
	waits_put(&json, answer);
	locks_put(&json, answer);
	json_break(&json, "\n");
	json_close(&json, '}');
	output_char(output, '\n');
}
