#include "analysis/syscall/table.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/text.h"

/* What a type does not tell. The patterns are for fnmatch(), and the first row that fits holds. */
static const struct {
	const char *calls, *arguments;
	enum argument_kind kind;
	enum constant_set set;
} meanings[] = {
	{ "open|openat|open_by_handle_at|pipe2|dup3", "flags", ARGUMENT_FLAGS, SET_OPEN },
	{ "mq_open", "oflag", ARGUMENT_FLAGS, SET_OPEN },
	{ "unlinkat", "flag", ARGUMENT_FLAGS, SET_UNLINK },
	{ "newfstatat|statx|fchownat|linkat|utimensat|execveat|faccessat2", "flag?(s)",
	  ARGUMENT_FLAGS, SET_AT },
	{ "access|faccessat*", "mode", ARGUMENT_FLAGS, SET_ACCESS },
	{ "renameat2", "flags", ARGUMENT_FLAGS, SET_RENAME },
	{ "*", "prot", ARGUMENT_FLAGS, SET_PROTECTION },
	{ "mmap", "flags", ARGUMENT_FLAGS, SET_MAP },
	{ "mremap", "flags", ARGUMENT_FLAGS, SET_REMAP },
	{ "clone|unshare", "*flags", ARGUMENT_FLAGS, SET_CLONE },
	{ "wait4|waitid", "options", ARGUMENT_FLAGS, SET_WAIT },
	{ "getrandom", "flags", ARGUMENT_FLAGS, SET_RANDOM },
	{ "socket|socketpair|accept4", "type|flags", ARGUMENT_FLAGS, SET_SOCKET },
	{ "@(send|recv)@(to|from|msg|mmsg)", "flags", ARGUMENT_FLAGS, SET_MESSAGE },
	{ "socket*", "family", ARGUMENT_CHOICE, SET_FAMILY },
	{ "*kill|*sigaction|*sigqueueinfo|pidfd_send_signal", "sig", ARGUMENT_CHOICE, SET_SIGNAL },
	{ "rt_sigprocmask", "how", ARGUMENT_CHOICE, SET_SIGNAL_MASK },
	{ "fcntl", "cmd", ARGUMENT_CHOICE, SET_FCNTL },
	{ "ioctl", "cmd", ARGUMENT_CHOICE, SET_IOCTL },
	{ "*madvise", "behavior", ARGUMENT_CHOICE, SET_ADVICE },
	{ "lseek", "whence", ARGUMENT_CHOICE, SET_SEEK },
	{ "*", "resource", ARGUMENT_CHOICE, SET_RESOURCE },
	{ "*", "which_clock|clockid", ARGUMENT_CHOICE, SET_CLOCK },
	{ "futex", "op", ARGUMENT_CHOICE, SET_FUTEX },
	{ "epoll_ctl", "op", ARGUMENT_CHOICE, SET_EPOLL },
	{ "prctl", "option", ARGUMENT_CHOICE, SET_PRCTL },
	{ "*", "!(max_)fd|fd_in|fd_out|fildes", ARGUMENT_FD },
	{ "*", "*addr|start|brk|arg?([0-9])|newsp|tls|*flag?(s)|*mask", ARGUMENT_HEX },
};

static const struct {
	const char *calls;
	enum fd_effect effect;
} effects[] = {
	{ "open|openat|openat2|creat", FD_OPENS },
	{ "socket", FD_MAKES_SOCKET },
	{ "connect", FD_CONNECTS },
	{ "accept|accept4", FD_ACCEPTS },
	{ "close", FD_CLOSES },
	{ "close_range", FD_CLOSES_RANGE },
	{ "dup", FD_DUPLICATES },
	{ "dup2|dup3", FD_REPLACES },
	{ "fcntl|ioctl", FD_CONTROLS },
	{ "clone|unshare", FD_MAY_SHARE },
	{ "io_uring_setup|io_uring_enter", FD_ESCAPES },
};

static bool is_among(const char *alternatives, const char *name)
{
	char pattern[128];

	snprintf(pattern, sizeof(pattern), "@(%s)", alternatives);
	return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

struct error *syscall_table_open(enum arch arch, struct syscall_table **result)
{
	static const char *const numbered[] = { "arg0", "arg1", "arg2", "arg3", "arg4", "arg5" };

	if (!constants_of(arch, SET_SYSCALL)->name)
		return error_hint(
			error_new(ERROR_UNSUPPORTED,
				  "this build has no table of that architecture's system calls"),
			"x86-64 and arm64 need their kernel headers when tacho is built: "
			"linux-libc-dev-amd64-cross or linux-libc-dev-arm64-cross");
	struct syscall_table *table = *result = calloc(1, sizeof(*table));
	TRY_ALLOCATE(table);
	table->arch = arch;
	for (struct syscall *call = table->calls; call <= &table->calls[SYSCALL_LIMIT]; call++) {
		call->is_chosen = true;
		for (; call->argument_count < SYSCALL_ARGUMENTS; call->argument_count++)
			call->arguments[call->argument_count].name = numbered[call->argument_count];
	}
	constant_each(named, arch, SET_SYSCALL)
	{
		if (named->value >= SYSCALL_LIMIT)
			continue;
		struct syscall *call = &table->calls[named->value];
		call->name = named->name;
		call->moves_memory = text_equal(call->name, "mremap");
		call->returns_address = is_among("mmap|mremap|brk|shmat", call->name);
		for (size_t i = 0; i < COUNT_OF(effects); i++) {
			if (is_among(effects[i].calls, call->name))
				call->effect = effects[i].effect;
		}
	}
	return NULL;
}

void syscall_table_close(struct syscall_table *table)
{
	if (table)
		arena_free(&table->arena);
	free(table);
}

static void pointer_classify(struct argument *argument, const char *call, const char *type)
{
	bool is_string = text_equal(type, "const char *") ?
				 !is_among("buf|u_msg_ptr", argument->name) :
				 text_equal(type, "char *") && is_among("?*name", argument->name);

	argument->kind = is_string		  ? ARGUMENT_STRING :
			 strstr(type, "sockaddr") ? ARGUMENT_SOCKET_ADDRESS :
						    ARGUMENT_HEX;
	if (argument->kind != ARGUMENT_SOCKET_ADDRESS)
		argument->pointee = is_string		       ? POINTEE_STRING :
				    text_after(type, "const ") ? POINTEE_NONE :
								 POINTEE_UNKNOWN;
	else
		argument->pointee = is_among("bind|connect|sendto", call) ?
					    POINTEE_ADDRESS :
					    POINTEE_RETURNED_ADDRESS;
}

/* Every field of these formats has 8 bytes and no sign, so only the type's name tells more. */
static void integer_classify(struct argument *argument, const char *call, const char *type)
{
	argument->is_narrow = !is_among("*long|*size_t|*off_t|*64|aio_context_t|cap_user_*", type);
	argument->kind = strstr(type, "mode_t")				? ARGUMENT_OCTAL :
			 is_among("aio_context_t|cap_user_*", type)	? ARGUMENT_HEX :
			 is_among("*unsigned*|*size_t|*u32|*u64", type) ? ARGUMENT_UNSIGNED :
									  ARGUMENT_SIGNED;
	for (size_t i = 0; i < COUNT_OF(meanings); i++) {
		if (!is_among(meanings[i].arguments, argument->name) ||
		    !is_among(meanings[i].calls, call))
			continue;
		argument->kind = meanings[i].kind;
		argument->set = meanings[i].set;
		return;
	}
}

const struct tracepoint_field *syscall_string_field(const struct tracepoint *format,
						    const struct argument *argument)
{
	char name[64];

	snprintf(name, sizeof(name), "__%s_val", argument->name);
	return argument->kind == ARGUMENT_STRING ? tracepoint_field(format, name) : NULL;
}

struct error *syscall_describe(struct syscall_table *table, struct syscall *call,
			       const struct tracepoint *format)
{
	call->is_described = true;
	call->argument_count = 0;
	vector_each(field, &format->fields) {
		if (field->is_common || field->place != FIELD_INLINE ||
		    text_equal(field->name, "__syscall_nr") ||
		    call->argument_count == SYSCALL_ARGUMENTS)
			continue;
		struct argument *argument = &call->arguments[call->argument_count++];
		TRY_ALLOCATE(argument->name = arena_text(&table->arena, field->name));
		if (strchr(field->type, '*'))
			pointer_classify(argument, call->name, field->type);
		else
			integer_classify(argument, call->name, field->type);
		call->has_strings |= syscall_string_field(format, argument) != NULL;
	}
	return NULL;
}

bool syscalls_choose(struct syscall_table *table, const char *glob, bool is_chosen)
{
	bool found = false;

	for (struct syscall *call = table->calls; call < &table->calls[SYSCALL_LIMIT]; call++) {
		if (!call->name || fnmatch(glob, call->name, 0) != 0)
			continue;
		call->is_chosen = is_chosen;
		found = true;
	}
	return found;
}
