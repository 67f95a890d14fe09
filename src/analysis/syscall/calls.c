#include "analysis/syscall/calls.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>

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
	if (!*enters && text_equal(format->name, "raw_syscalls:sys_enter")) {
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

static uint32_t text_keep(struct traced_thread *thread, const void *text, size_t size)
{
	enum { MAX_KEPT = 1 << 16 };
	size_t at = thread->texts.size;

	if (at > MAX_KEPT)
		return 0;
	output_bytes(&thread->texts, text, size);
	output_char(&thread->texts, '\0');
	return thread->texts.failure ? 0 : (uint32_t)at + 1;
}

static const char *text_at(const struct traced_thread *thread, uint32_t at)
{
	return at && !thread->texts.failure ? thread->texts.data + at - 1 : NULL;
}

/* The texts stay readable until the next is kept. */
static void texts_reset(struct traced_thread *thread)
{
	if (thread->texts.size)
		thread->at = (struct call_texts){ 0 };
	thread->texts.size = 0;
}

/* The kernel's copies come just before or just after the call's own start, as it pleases. */
static void strings_keep(const struct calls *calls, const struct call_event *event,
			 struct bytes raw, struct traced_thread *thread)
{
	const struct syscall *syscall = syscall_at(calls->table, field_integer(event->number, raw));

	for (unsigned i = 0; i < syscall->argument_count; i++) {
		const struct argument *argument = &syscall->arguments[i];
		const struct tracepoint_field *copy =
			syscall_string_field(&event->format, argument);

		/* An empty string has its NUL; one that could not be read has nothing. */
		if (!copy || !field_bytes(copy, raw).size)
			continue;
		struct bytes string = field_string(copy, raw);
		thread->at.arguments[i] = text_keep(thread, string.data, string.size);
		thread->at.addresses[i] =
			field_integer(tracepoint_field(&event->format, argument->name), raw);
	}
}

/*
 * A TCP socket enters SYN_SENT within its own connect(), with the peer that the kernel took from
 * the argument. No interrupt causes that change, so the sample's thread is the caller.
 */
static void peer_keep(const struct tracepoint *format, struct bytes raw,
		      struct traced_thread *thread)
{
	int family = (int)field_integer(tracepoint_field(format, "family"), raw);
	unsigned port = (uint16_t)field_integer(tracepoint_field(format, "dport"), raw);
	bool is_v6 = family == AF_INET6;
	const struct tracepoint_field *field =
		tracepoint_field(format, is_v6 ? "daddr_v6" : "daddr");
	char address[INET6_ADDRSTRLEN], text[128];

	if (!field || field_integer(tracepoint_field(format, "newstate"), raw) != TCP_SYN_SENT ||
	    field_bytes(field, raw).size != (is_v6 ? 16 : 4) ||
	    !inet_ntop(family, field_bytes(field, raw).data, address, sizeof(address)))
		return;
	snprintf(text, sizeof(text), is_v6 ? "tcp:[%s]:%u" : "tcp:%s:%u", address, port);
	thread->at.peer = text_keep(thread, text, strlen(text));
	snprintf(text, sizeof(text), "{ .family: %s, port: %u, addr: %s }",
		 is_v6 ? "INET6" : "INET", port, address);
	thread->at.arguments[1] = text_keep(thread, text, strlen(text));
}

static const struct syscall *syscall_of(const struct calls *calls, int64_t number, bool is_32_bit)
{
	return syscall_at(calls->table, is_32_bit ? SYSCALL_LIMIT : (uint64_t)number);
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
	for (unsigned i = 0; thread->texts.size && i < call->syscall->argument_count; i++) {
		enum argument_kind kind = call->syscall->arguments[i].kind;
		bool is_own = kind == ARGUMENT_STRING ? thread->at.addresses[i] == call->values[i] :
			      kind == ARGUMENT_SOCKET_ADDRESS ?
							call->syscall->effect == FD_CONNECTS :
							kind == ARGUMENT_FD;

		call->texts[i] = is_own ? text_at(thread, thread->at.arguments[i]) : NULL;
	}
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
		if (syscall->arguments[i].kind != ARGUMENT_STRING || thread->at.arguments[i])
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
	const char *peer = text_at(thread, thread->at.peer);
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
	return calls->names_fds ? fds_follow_end(thread->process, call->syscall, call->values,
						 call->texts, peer, call->result) :
				  NULL;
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
	if (event->role == CALL_STRINGS)
		strings_keep(calls, event, item->sample->raw, thread);
	else
		peer_keep(&event->format, item->sample->raw, thread);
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
