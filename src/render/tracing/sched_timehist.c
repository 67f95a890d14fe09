/* A line for each switch, wake-up and migration. */
#include "base/escape.h"
#include "base/text.h"
#include "render/tracing/durations.h"
#include "render/tracing/sched.h"
#include "session/symbolize.h"

enum { NAME_WIDTH = 30, PRIORITY_WIDTH = 8, TIMES_WIDTH = 33 };

void timehist_write_header(const struct timehist *timehist, struct output *output)
{
	int cpus = timehist->shows_cpus ? (int)timehist->cpu_count + 1 : 0;
	bool priority = timehist->shows_priority;

	output_format(output, "%15s %6s  ", "time", "cpu");
	for (int cpu = 0; cpu < cpus; cpu++)
		output_format(output, cpu == cpus - 1 ? "%x  " : "%x", cpu % 16);
	output_format(output, "%-30s  %s%s%s\n", "task name", priority ? "prio      " : "",
		      "wait time  sch delay   run time", timehist->shows_state ? "  state" : "");
	output_format(output, "%*s%-*s%11s%11s%11s\n", 24 + (cpus ? cpus + 2 : 0), "",
		      NAME_WIDTH + (priority ? PRIORITY_WIDTH + 2 : 0), "[tid/pid]", "(msec)",
		      "(msec)", "(msec)");
	const int rules[] = { cpus, NAME_WIDTH, priority ? PRIORITY_WIDTH : 0, 9,
			      9,    9,		timehist->shows_state ? 5 : 0 };
	output_text(output, "--------------- ------");
	for (size_t i = 0; i < COUNT_OF(rules); i++) {
		output_repeat(output, ' ', rules[i] ? 2 : 0);
		output_repeat(output, '-', rules[i]);
	}
	output_char(output, '\n');
}

static struct error *label_make(struct thread_label *label, const struct sched_thread *thread)
{
	AUTO_OUTPUT struct output plain = { 0 };
	AUTO_OUTPUT struct output escaped = { 0 };

	sched_thread_write(thread, &plain);
	escape_terminal(&escaped, output_string(&plain));
	TRY(output_flush(&plain));
	TRY(output_flush(&escaped));
	label->size = (uint8_t)MIN(escaped.size, sizeof(label->text));
	label->width = (uint8_t)escape_width(output_string(&plain));
	label->pid = thread->pid;
	label->serial = thread->serial;
	memcpy(label->text, output_string(&escaped), label->size);
	memcpy(label->comm, thread->comm, sizeof(label->comm));
	return NULL;
}

static struct error *label_write(struct timehist *timehist, const struct sched_thread *thread,
				 int width, struct output *output)
{
	TRY(vector_extend(&timehist->labels, (size_t)thread->id + 1));
	struct thread_label *label = &timehist->labels.items[thread->id];
	if (label->serial != thread->serial || label->pid != thread->pid ||
	    memcmp(label->comm, thread->comm, COMM_SIZE) != 0)
		TRY(label_make(label, thread));
	output_bytes(output, label->text, label->size);
	output_repeat(output, ' ', width - label->width);
	return NULL;
}

static void place_write(const struct timehist *timehist, const struct sched_event *event,
			struct output *output)
{
	char cpu[] = " [0000]  ";
	bool is_move = event->kind == SCHED_EVENT_MIGRATION;

	seconds_write(output, event->time, 15);
	for (uint32_t i = 5, rest = event->cpu; rest && i >= 2; i--, rest /= 10)
		cpu[i] = (char)('0' + rest % 10);
	output_bytes(output, cpu, sizeof(cpu) - 1);
	for (uint32_t i = 0; timehist->shows_cpus && i < timehist->cpu_count + 3; i++) {
		bool is_marked = i == event->cpu && event->kind != SCHED_EVENT_WAKEUP;

		output_char(output, (char)(!is_marked	       ? ' ' :
					   is_move	       ? 'm' :
					   event->current->tid ? 's' :
								 'i'));
	}
}

/* Gives the next function of the stack that is not the scheduler's own, or NULL. */
static struct error *caller_next(struct session *session, const struct item *item, uint32_t *frame,
				 const char **name)
{
	const struct function *function;

	for (*name = NULL; !*name && *frame < item->frame_count && item->frame_count > 1;
	     ++*frame) {
		TRY(names_function(session, item->frames[*frame].location, &function));
		if (!text_equal(function->name + strspn(function->name, "_"), "schedule") &&
		    !text_equal(function->name, "preempt_schedule") &&
		    !text_ends_with(function->name, "_sched_switch"))
			*name = function->name;
	}
	return NULL;
}

static struct error *switch_write(struct timehist *timehist, struct session *session,
				  const struct item *item, const struct sched_event *event,
				  struct output *output)
{
	const char *name = "";

	if (event->current->tid)
		TRY(label_write(timehist, event->current, NAME_WIDTH, output));
	else
		output_text(output, "<idle>                        ");
	if (timehist->shows_priority)
		output_format(output, "  %-*d", PRIORITY_WIDTH, event->priority);
	milliseconds_write(output, event->wait, 11);
	milliseconds_write(output, event->delay, 11);
	milliseconds_write(output, event->run, 11);
	output_char(output, ' ');
	if (timehist->shows_state)
		output_format(output, " %5c ", event->current->tid ? event->state : 'I');
	if (timehist->shows_next) {
		output_text(output, " next: ");
		if (event->target->tid)
			TRY(label_write(timehist, event->target, NAME_WIDTH - 6, output));
		else
			output_format(output, "swapper/%u[0]", event->cpu);
	}
	for (uint32_t i = 0, frame = 0; i < timehist->max_stack && event->current->tid; i++) {
		TRY(caller_next(session, item, &frame, &name));
		if (!name)
			break;
		output_text(output, i ? " <- " : "   ");
		escape_terminal(output, name);
	}
	return NULL;
}

struct error *timehist_write(struct timehist *timehist, struct session *session,
			     const struct item *item, const struct sched_event *event,
			     struct output *output)
{
	bool is_move = event->kind == SCHED_EVENT_MIGRATION;

	place_write(timehist, event, output);
	if (event->kind == SCHED_EVENT_SWITCH) {
		TRY(switch_write(timehist, session, item, event, output));
	} else {
		output_repeat(output, ' ', is_move ? 2 : 0);
		TRY(label_write(timehist, event->current, NAME_WIDTH, output));
		output_repeat(output, ' ', TIMES_WIDTH + 2);
		output_text(output, is_move ? "migrated: " : "awakened: ");
		TRY(label_write(timehist, event->target, 0, output));
		if (is_move)
			output_format(output, " cpu %d => %d", event->from_cpu, event->to_cpu);
	}
	output_char(output, '\n');
	return NULL;
}

struct error *timehist_write_json(const struct timehist *timehist, struct session *session,
				  const struct item *item, const struct sched_event *event,
				  struct json_writer *json)
{
	static const char *const kinds[] = { "", "switch", "wakeup", "migration" };
	bool is_switch = event->kind == SCHED_EVENT_SWITCH;
	const char *name;

	json_break(json, "\n");
	json_open(json, NULL, '{');
	json_put_text(json, "kind", kinds[event->kind]);
	json_put_u64(json, "time_ns", event->time);
	json_put_u64(json, "cpu", event->cpu);
	sched_thread_write_json(event->current, json);
	json_open(json, is_switch ? "next" : "target", '{');
	sched_thread_write_json(event->target, json);
	json_close(json, '}');
	if (event->kind == SCHED_EVENT_MIGRATION) {
		json_put_u64(json, "from_cpu", (uint32_t)event->from_cpu);
		json_put_u64(json, "to_cpu", (uint32_t)event->to_cpu);
	}
	if (is_switch) {
		json_put_text(json, "state", (char[]){ event->state, '\0' });
		json_put_i64(json, "prio", event->priority);
	}
	if (event->is_timed) {
		json_put_ms(json, "wait_ms", event->wait);
		json_put_ms(json, "delay_ms", event->delay);
		json_put_ms(json, "run_ms", event->run);
	}
	if (is_switch && timehist->max_stack && item->frame_count > 1) {
		json_open(json, "stack", '[');
		for (uint32_t i = 0, frame = 0; i < timehist->max_stack; i++) {
			TRY(caller_next(session, item, &frame, &name));
			if (!name)
				break;
			json_put_text(json, NULL, name);
		}
		json_close(json, ']');
	}
	json_close(json, '}');
	return NULL;
}
