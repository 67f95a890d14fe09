#include "analysis/syscall/calls.h"

#include <errno.h>
#include <inttypes.h>

#include "analysis/syscall/call_texts.h"
#include "analysis/syscall/fd_effects.h"
#include "base/text.h"

/* The payload of a span. */
struct started {
	int64_t number;
	uint64_t values[SYSCALL_ARGUMENTS];
	bool is_32_bit;
};

/* rt_sigreturn ends with this number, having restored the register that held its own. */
enum { NO_NUMBER = -1 };

static void role_choose(struct call_event *event, const char *name, bool *enters, bool *exits)
{
	const struct tracepoint *format = &event->format;

	if (text_equal(name, ARGUMENT_EVENT_NAME)) {
		event->number = tracepoint_field(format, "__syscall_nr");
		event->role = event->number ? CALL_STRINGS : CALL_SOCKET;
		return;
	}
	event->number = tracepoint_field(format, "id");
	if (text_equal(name, CALL_MEMORY_EVENT)) {
		event->number = event->number ?: tracepoint_field(format, "__syscall_nr");
		event->values = tracepoint_field(format, "ret");
		event->role = event->number ? CALL_MEMORY : CALL_OTHER;
	} else if (text_equal(name, CALL_STACK_EVENT)) {
		event->role = CALL_STACK;
	} else if (!*enters && text_equal(format->name, "raw_syscalls:sys_enter")) {
		event->role = CALL_ENTER;
		event->values = tracepoint_field(format, "args");
		*enters = true;
	} else if (!*exits && text_equal(format->name, "raw_syscalls:sys_exit")) {
		event->role = CALL_EXIT;
		event->values = tracepoint_field(format, "ret");
		*exits = true;
	}
}

struct error *calls_open(struct calls *calls, const struct recording *recording)
{
	bool enters = !calls->pairs, exits = !calls->pairs;

	calls->pairing =
		(struct pairing){ NESTING_KEEP_LAST, .payload_size = sizeof(struct started) };
	TRY(vector_extend(&calls->events, recording->events.count));
	vector_each(recorded, &recording->events) {
		struct call_event *event = &calls->events.items[(*recorded)->index];

		calls->tracees.sees_mappings |= calls->names_fds && (*recorded)->attr.mmap_data;
		if (event_has_trace(&(*recorded)->attr))
			TRY(tracepoint_parse(recording, *recorded, &event->format));
		if (event->format.name)
			role_choose(event, (*recorded)->name, &enters, &exits);
		if ((event->role == CALL_ENTER || event->role == CALL_EXIT) &&
		    !(event->number && event->values))
			return error_new(ERROR_DAMAGED, "the format of %s lacks a field",
					 event->format.name);
		calls->has_calls |= event->role == CALL_ENTER || event->role == CALL_EXIT;
	}
	return NULL;
}

static const struct syscall *syscall_of(const struct calls *calls, int64_t number, bool is_32_bit)
{
	return syscall_at(calls->table, is_32_bit ? SYSCALL_LIMIT : (uint64_t)number);
}

static void text_choose(struct call *call, const struct traced_thread *thread, unsigned i)
{
	const struct call_texts *at = &thread->at;
	enum argument_kind kind = call->syscall->arguments[i].kind;
	bool is_own = at->addresses[i] == call->values[i];

	if (is_own && at->copies[i]) {
		call->texts[i] = text_at(thread, at->copies[i]);
	} else if (kind == ARGUMENT_SOCKET_ADDRESS && call->syscall->effect == FD_CONNECTS) {
		call->texts[i] = text_at(thread, at->tcp_address);
	} else if (kind == ARGUMENT_FD || (kind == ARGUMENT_STRING && is_own)) {
		call->texts[i] = text_at(thread, at->arguments[i]);
		call->cuts |= at->cuts & 1U << i;
	}
}

static struct call *call_make(struct calls *calls, const struct traced_thread *thread,
			      const struct started *started, uint64_t time)
{
	struct call *call = &calls->call;

	*call = (struct call){ .syscall = syscall_of(calls, started->number, started->is_32_bit),
			       .number = started->number,
			       .pid = thread->process->pid,
			       .tid = thread->tid,
			       .thread_name = thread->name,
			       .time = time,
			       .has_start = true,
			       .is_32_bit = started->is_32_bit };
	memcpy(call->values, started->values, sizeof(call->values));
	for (unsigned i = 0; thread->texts.size && i < call->syscall->argument_count; i++)
		text_choose(call, thread, i);
	return call;
}

static struct call *unended_make(struct calls *calls, const struct span *span)
{
	const struct traced_thread *thread = span ? tracee_find(&calls->tracees, span->tid) : NULL;

	return thread ? call_make(calls, thread, (const void *)span->payload, span->start) : NULL;
}

static struct error *literals_keep(const struct calls *calls, const struct syscall *syscall,
				   const uint64_t *values, struct traced_thread *thread)
{
	const struct literals *literals = &thread->process->literals;
	struct bytes string;

	for (unsigned i = 0; literals->is_complete && i < syscall->argument_count; i++) {
		if (syscall->arguments[i].kind != ARGUMENT_STRING || thread->at.arguments[i] ||
		    thread->at.copies[i])
			continue;
		TRY(literal_read(literals, calls->session, values[i], &string));
		if (string.data)
			thread->at.arguments[i] = text_keep(thread, string.data, string.size);
		thread->at.addresses[i] = string.data ? values[i] : 0;
	}
	return NULL;
}

static struct error *enter_add(struct calls *calls, const struct call_event *event,
			       const struct item *item, struct traced_thread *thread,
			       const struct call **call)
{
	struct span *span = pairing_find(&calls->pairing, thread->tid, 0);

	/* Whose texts these are is not certain now. */
	if (span || thread->was_dropped) {
		texts_reset(thread);
		*call = unended_make(calls, span);
	}
	thread->was_dropped = false;
	TRY(pairing_begin(&calls->pairing, item, 0, &span));
	struct started *started = (struct started *)span->payload;
	started->number = (int64_t)field_integer(event->number, item->sample->raw);
	started->is_32_bit = thread->process->is_32_bit;
	calls->calls_32_bit += started->is_32_bit;
	const struct syscall *syscall = syscall_of(calls, started->number, started->is_32_bit);
	for (unsigned i = 0;
	     i < MAX(syscall->argument_count, syscall->effect || syscall->moves_memory ? 3 : 0);
	     i++)
		started->values[i] = field_element(event->values, item->sample->raw, i);
	if (!calls->names_fds)
		return NULL;
	thread->process->hides_fds |= started->is_32_bit;
	for (unsigned i = 0; i < syscall->argument_count; i++) {
		const char *name = syscall->arguments[i].kind == ARGUMENT_FD ?
					   fd_name_at(thread->process, (int32_t)started->values[i],
						      item->time) :
					   NULL;

		if (name)
			thread->at.arguments[i] = text_keep(thread, name, strlen(name));
	}
	fds_follow_start(thread->process, syscall, started->values);
	return literals_keep(calls, syscall, started->values, thread);
}

static struct error *exit_add(struct calls *calls, const struct call_event *event,
			      const struct item *item, struct traced_thread *thread,
			      const struct call **result)
{
	struct started bare = { (int64_t)field_integer(event->number, item->sample->raw),
				.is_32_bit = thread->process->is_32_bit };
	const struct span *span = pairing_end(&calls->pairing, item, 0);
	const struct started *started = span ? (const void *)span->payload : &bare;
	bool was_dropped = thread->was_dropped;

	/* An exec into a program of the other ABI ends with that ABI's number. */
	if (bare.number != started->number && bare.number != NO_NUMBER &&
	    bare.is_32_bit == started->is_32_bit)
		started = &bare;
	thread->was_dropped = false;
	if (started == &bare)
		texts_reset(thread);
	if (started == &bare && (was_dropped || bare.number == NO_NUMBER))
		return NULL;
	struct call *call = call_make(calls, thread, started, item->time);
	struct peer peer = { text_at(thread, thread->at.peer), thread->at.is_tcp };
	calls->late_copies += thread->at.was_late && call->syscall->is_chosen;
	*result = call;
	call->has_end = true;
	call->result = (int64_t)field_integer(event->values, item->sample->raw);
	call->has_start = started != &bare;
	texts_reset(thread);
	if (!span || !call->has_start)
		return NULL;
	call->time = span->start;
	call->duration = item->time - span->start;
	/* No record tells that a literal's binary has been unmapped. */
	if (call->result == -EFAULT && calls->tracees.sees_mappings)
		memset(call->texts, 0, sizeof(call->texts));
	if (call->syscall->moves_memory && !call_error(call))
		TRY(literals_hide(&thread->process->literals, (uint64_t)call->result,
				  call->values[2]));
	return calls->names_fds ? fds_follow_end(thread->process, call, peer) : NULL;
}

/* Copies of a call's start come just before or just after it, and those of its end before that. */
static struct error *memory_add(struct calls *calls, const struct call_event *event,
				struct bytes raw, struct traced_thread *thread)
{
	const struct syscall *syscall = syscall_at(calls->table, field_integer(event->number, raw));
	struct cursor copies = call_memory_open(raw, event->number->swapped, &thread->at.copied_at);

	if (thread->process->is_32_bit ||
	    (event->values && !pairing_find(&calls->pairing, thread->tid, 0)))
		return NULL;
	thread->at.was_late = !thread->at.copied_at;
	text_keep(thread, "", 0); /* so that texts_reset() sees that there is something to forget */
	return texts_take_memory(thread, calls->table->arch, syscall, copies);
}

static struct error *sample_add(struct calls *calls, const struct item *item,
				const struct call **call)
{
	struct traced_thread *thread;

	if (item->event->index >= calls->events.count)
		return NULL;
	const struct call_event *event = &calls->events.items[item->event->index];
	if (event->role == CALL_OTHER)
		return NULL;
	TRY(tracee_get(&calls->tracees, item->task->pid, item->task->tid, &thread));
	strncpy(thread->name, item->task->name, sizeof(thread->name) - 1);
	if (event->role == CALL_ENTER)
		return enter_add(calls, event, item, thread, call);
	if (event->role == CALL_EXIT)
		return exit_add(calls, event, item, thread, call);
	if (event->role == CALL_STACK) {
		texts_take_stack(thread, item->sample->stack);
		return NULL;
	}
	struct bytes raw = item->sample->raw;
	if (event->role == CALL_MEMORY)
		return memory_add(calls, event, raw, thread);
	if (event->role == CALL_SOCKET)
		return texts_take_peer(thread, calls->table->arch, &event->format, raw);
	texts_take_strings(thread, syscall_at(calls->table, field_integer(event->number, raw)),
			   &event->format, raw);
	return NULL;
}

static void loss_add(struct calls *calls)
{
	tracees_forget(&calls->tracees);
	vector_each(item, &calls->tracees.threads.items) {
		struct traced_thread *thread = (struct traced_thread *)*item;

		thread->was_dropped |= pairing_find(&calls->pairing, thread->tid, 0) != NULL;
		texts_reset(thread);
	}
}

/* Memory that was read after an exec is that of the new program. */
static void exec_add(struct calls *calls, const struct item *item)
{
	struct comm_record comm;
	struct traced_thread *thread = comm_record_decode(item->record, &comm) && comm.is_exec ?
					       tracee_find(&calls->tracees, comm.tid) :
					       NULL;

	if (thread && thread->at.copied_at >= item->time) {
		memset(thread->at.copies, 0, sizeof(thread->at.copies));
		thread->at.was_late = true;
	}
}

static struct error *record_add(struct calls *calls, const struct item *item,
				const struct call **call)
{
	struct task_record exited;

	if (item_is_loss(item))
		loss_add(calls);
	if (item_is_break(item)) {
		tracees_free(&calls->tracees);
		calls->tracees = (struct tracees){ 0 };
	}
	if (item->record->type == PERF_RECORD_COMM)
		exec_add(calls, item);
	if (item->record->type == PERF_RECORD_EXIT && task_record_decode(item->record, &exited)) {
		*call = unended_make(calls, pairing_find(&calls->pairing, exited.tid, 0));
		calls->exited_tid = exited.tid;
	}
	pairing_observe(&calls->pairing, item);
	return tracees_observe(&calls->tracees, item->record);
}

/* A thread outlives its exit by one item, since its last call points into it. */
static void exited_remove(struct calls *calls)
{
	if (calls->exited_tid)
		tracee_remove(&calls->tracees, calls->exited_tid);
	calls->exited_tid = 0;
}

struct error *calls_add(struct calls *calls, struct session *session, const struct item *item,
			const struct call **call)
{
	*call = NULL;
	calls->session = session;
	exited_remove(calls);
	if (item->kind == ITEM_SAMPLE)
		TRY(sample_add(calls, item, call));
	else if (item->kind == ITEM_RECORD)
		TRY(record_add(calls, item, call));
	if (*call && !(*call)->syscall->is_chosen)
		*call = NULL;
	return NULL;
}

const struct call *calls_next_unended(struct calls *calls)
{
	for (struct span *span;
	     (span = pairing_next_open(&calls->pairing, &calls->unended_position));) {
		const struct call *call = unended_make(calls, span);

		if (call && call->syscall->is_chosen)
			return call;
	}
	return NULL;
}

void calls_describe(const struct calls *calls, struct notes *notes)
{
	pairing_describe(&calls->pairing, "calls", notes);
	if (calls->late_copies)
		notes_add(notes,
			  "that needs root or a limit in 'ulimit -r', and a thread that is not "
			  "real-time; a few are missed when it moves to another CPU",
			  "%" PRIu64 " calls may lack a string or a socket address: it could not "
			  "be read before the thread ran on",
			  calls->late_copies);
	if (calls->calls_32_bit)
		notes_add(notes, "without -e, each is shown by its number",
			  "the calls of 32-bit programs have no names, and -e cannot choose them");
}

void calls_free(struct calls *calls)
{
	vector_each(event, &calls->events)
		tracepoint_free(&event->format);
	vector_free(&calls->events);
	pairing_free(&calls->pairing);
	tracees_free(&calls->tracees);
}
