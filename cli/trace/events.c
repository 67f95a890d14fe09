#include "cli/trace/events.h"

#include "base/text.h"
#include "cli/trace/argument_events.h"
#include "kernel/tracefs.h"

/* The length of a word of -e. A comma within an event's terms or a group does not end it. */
static size_t word_length(const char *text)
{
	bool in_terms = false, in_group = false;
	size_t length = 0;

	for (; text[length] && (text[length] != ',' || in_terms || in_group); length++) {
		in_terms ^= text[length] == '/';
		in_group = text[length] == '{' || (in_group && text[length] != '}');
	}
	return length;
}

static struct error *name_unknown(const struct syscall_table *table, const char *word)
{
	struct nearest nearest = { .typed = word };
	struct error *error = error_new(ERROR_USAGE, "no system call matches '%s'", word);

	constant_each(named, table->arch, SET_SYSCALL) nearest_offer(&nearest, named->name);
	return nearest.best ?
		       error_hint(error, "did you mean '%s'?", nearest.best) :
		       error_hint(error, "a tracepoint is SYSTEM:NAME, and another event NAME//");
}

/* As in perf, a '!' holds for the rest of its list. */
static struct error *list_choose(struct trace_plan *plan, const char *list, bool *has_names)
{
	bool excludes = false;

	do {
		size_t length = word_length(list);
		const char *word = arena_text_span(&plan->arena, list, length);

		TRY_ALLOCATE(word);
		list += length;
		word += strspn(word, " ");
		if (*word != '!' && strpbrk(word, ":/")) {
			TRY(vector_push(&plan->others, word));
			continue;
		}
		excludes |= *word == '!';
		word += *word == '!';
		for (size_t i = 0; !*has_names && !excludes && i <= SYSCALL_LIMIT; i++)
			plan->table->calls[i].is_chosen = false;
		*has_names = true;
		if (!syscalls_choose(plan->table, word, !excludes))
			return name_unknown(plan->table, word);
	} while (*list++);
	return NULL;
}

struct error *trace_plan_make(struct trace_plan *plan, const struct trace_choice *choice,
			      enum arch arch)
{
	bool has_names = false;

	TRY(syscall_table_open(arch, &plan->table));
	vector_each(list, &choice->events.texts)
		TRY(list_choose(plan, *list, &has_names));
	if (choice->faults)
		plan->faults = (text_equal(choice->faults, "min") ? 0 : FAULTS_MAJOR) |
			       (text_equal(choice->faults, "maj") ? 0 : FAULTS_MINOR);
	plan->has_syscalls =
		has_names || choice->syscalls || (!plan->faults && !plan->others.count);
	return NULL;
}

/* A few calls have their tracepoint under the name of a later version: newstat, sendfile64. */
static struct error *call_describe(struct trace_plan *plan, int root, struct syscall *call)
{
	static const char *const forms[] = { "%s", "new%s", "%s64" };

	for (size_t i = 0; i < COUNT_OF(forms) && !call->is_described; i++) {
		const char *name = text_equal(call->name, "umount2") ? "umount" : call->name;
		AUTO_TRACEPOINT struct tracepoint format = { 0 };
		AUTO_OUTPUT struct output text = { 0 };

		TRY_ALLOCATE(name = arena_format(&plan->arena, forms[i], name));
		struct error *absent =
			tracefs_read(root, &text, "events/syscalls/sys_enter_%s/format", name);
		if (absent) {
			error_free(absent);
			continue;
		}
		TRY(tracepoint_parse_text((struct bytes){ (const uint8_t *)text.data, text.size },
					  sizeof(long), false, &format));
		TRY(syscall_describe(plan->table, call, &format));
		/* The event is opened by the call's own name. */
		call->has_strings &= i == 0 && text_equal(name, call->name);
	}
	return NULL;
}

struct error *trace_plan_describe(struct trace_plan *plan, struct notes *notes)
{
	AUTO_CLOSE int root = -1;
	bool described = false;

	error_free(tracefs_open(&root));
	for (size_t i = 0; root >= 0 && i < SYSCALL_LIMIT; i++) {
		struct syscall *call = &plan->table->calls[i];

		/* The order of clone's arguments differs between the architectures. */
		if (call->name &&
		    (plan->table->arch == ARCH_HOST || !text_equal(call->name, "clone")))
			TRY(call_describe(plan, root, call));
		described |= call->is_described;
	}
	if (!described)
		notes_add(notes, "they need a readable tracefs and CONFIG_FTRACE_SYSCALLS",
			  "arguments are shown as numbers: their names and types are not at hand");
	return NULL;
}

static bool chosen_calls_take(const struct trace_plan *plan, enum argument_kind kind)
{
	for (size_t i = 0; i < SYSCALL_LIMIT; i++) {
		const struct syscall *call = &plan->table->calls[i];

		for (unsigned j = 0; call->is_chosen && j < call->argument_count; j++) {
			if (call->arguments[j].kind == kind)
				return true;
		}
	}
	return false;
}

/* Where the kernel copies no strings, only literals can be shown. */
static bool needs_literals(const struct trace_plan *plan)
{
	for (size_t i = 0; i < SYSCALL_LIMIT; i++) {
		if (plan->table->calls[i].has_strings)
			return false;
	}
	return chosen_calls_take(plan, ARGUMENT_STRING);
}

/* NULL if every call is traced. -1 is the number with which rt_sigreturn ends. */
static struct error *filter_make(struct trace_plan *plan, bool follows_fds, const char **filter)
{
	AUTO_OUTPUT struct output text = { 0 };

	*filter = NULL;
	output_text(&text, "id == -1");
	for (size_t first = 0, end; first <= SYSCALL_LIMIT; first = end + 1) {
		for (end = first;
		     end <= SYSCALL_LIMIT && call_is_traced(&plan->table->calls[end], follows_fds);)
			end++;
		if (end - first > SYSCALL_LIMIT)
			return NULL;
		if (end > SYSCALL_LIMIT)
			output_format(&text, "||id>=%zu", first);
		else if (end == first + 1)
			output_format(&text, "||id==%zu", first);
		else if (end > first)
			output_format(&text, "||(id>=%zu&&id<%zu)", first, end);
	}
	TRY(output_flush(&text));
	TRY_ALLOCATE(*filter = arena_text(&plan->arena, output_string(&text)));
	return NULL;
}

static struct error *syscall_events_add(struct trace_plan *plan, bool decodes,
					struct capture_options *capture, struct notes *notes)
{
	bool follows_fds =
		decodes && (chosen_calls_take(plan, ARGUMENT_FD) || needs_literals(plan));
	struct argument_events arguments = { plan->table, follows_fds, &plan->arena, capture };
	const char *filter;

	TRY(filter_make(plan, follows_fds, &filter));
	/* A call's stack is the same at its end, when its line is written. */
	TRY(filtered_event_add(capture, "raw_syscalls:sys_enter/call-graph=no/", filter));
	TRY(filtered_event_add(capture, "raw_syscalls:sys_exit", filter));
	if (decodes)
		TRY(argument_events_add(&arguments, notes));
	plan->pointees = arguments.pointees;
	return NULL;
}

struct error *trace_plan_add_events(struct trace_plan *plan, bool decodes,
				    struct capture_options *capture,
				    struct sampling_options *sampling, struct notes *notes)
{
	if (plan->has_syscalls)
		TRY(syscall_events_add(plan, decodes, capture, notes));
	vector_each(other, &plan->others)
		TRY(filtered_event_add(capture, *other, NULL));
	if (plan->faults & FAULTS_MAJOR)
		TRY(filtered_event_add(capture, "major-faults/period=1/", NULL));
	if (plan->faults & FAULTS_MINOR)
		TRY(filtered_event_add(capture, "minor-faults/period=1/", NULL));
	sampling->data_mappings |= decodes && plan->has_syscalls && needs_literals(plan);
	sampling->address |= plan->faults != 0;
	return NULL;
}

void trace_plan_free(struct trace_plan *plan)
{
	syscall_table_close(plan->table);
	vector_free(&plan->others);
	arena_free(&plan->arena);
}
