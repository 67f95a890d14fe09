#include "render/tracing/syscall_values.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/sched.h>
#include <stdio.h>

#include "base/text.h"

/* From here up, the kernel's own codes for a call that is restarted or ends in EINTR. */
enum { FIRST_RESTART = 512, LAST_RESTART = 516 };

const char *syscall_name(const struct syscall *syscall, int64_t number, bool is_32_bit,
			 char buffer[NUMBERED_NAME_SIZE])
{
	if (syscall->name)
		return syscall->name;
	snprintf(buffer, NUMBERED_NAME_SIZE, "syscall%s_%" PRId64, is_32_bit ? "32" : "", number);
	return buffer;
}

const char *errno_name(enum arch arch, int number, char buffer[NUMBERED_NAME_SIZE])
{
	snprintf(buffer, NUMBERED_NAME_SIZE, "E%d", number);
	return constant_name(arch, SET_ERRNO, (uint64_t)number) ?: buffer;
}

void address_write(struct output *output, uint64_t value)
{
	if (value)
		output_text(output, "0x");
	output_hex(output, value, 0);
}

void quoted_write(struct output *output, const char *text, size_t length)
{
	output_char(output, '"');
	for (size_t i = 0; i < length; i++) {
		if (text[i] == '"' || text[i] == '\\')
			output_char(output, '\\');
		output_char(output, text[i]);
	}
	output_char(output, '"');
}

/* The widest constant that has the lowest of the bits, and none but those: SYNC before DSYNC. */
static const struct constant *flag_find(enum arch arch, enum constant_set set, uint64_t bits)
{
	const struct constant *best = NULL;

	constant_each(flag, arch, set)
	{
		if ((flag->value & bits & -bits) && !(flag->value & ~bits) &&
		    (!best || flag->value > best->value))
			best = flag;
	}
	return best;
}

static void flags_write(struct output *output, enum arch arch, enum constant_set set, uint64_t bits)
{
	uint64_t signal = set == SET_CLONE ? bits & CSIGNAL : 0, unnamed = 0;
	const char *signal_name = constant_name(arch, SET_SIGNAL, signal);
	const char *separator = "";

	if (!bits || (set == SET_OPEN && !(bits & O_ACCMODE))) {
		output_text(output, constant_name(arch, set, 0) ?: "0");
		separator = "|";
	}
	for (bits &= signal_name ? ~signal : UINT64_MAX; bits;) {
		const struct constant *flag = flag_find(arch, set, bits);

		if (flag) {
			output_format(output, "%s%s", separator, flag->name);
			separator = "|";
		}
		unnamed |= flag ? 0 : bits & -bits;
		bits &= flag ? ~flag->value : bits - 1;
	}
	if (unnamed)
		output_format(output, "%s%#" PRIx64, separator, unnamed);
	if (signal_name)
		output_format(output, "%sSIG%s", unnamed ? "|" : separator, signal_name);
}

static uint64_t value_of(const struct call *call, unsigned index)
{
	return call->syscall->arguments[index].is_narrow ? (uint32_t)call->values[index] :
							   call->values[index];
}

bool argument_is_blank(const struct call *call, unsigned index)
{
	const struct argument *argument = &call->syscall->arguments[index];

	if (value_of(call, index) || argument->kind == ARGUMENT_FD ||
	    argument->kind == ARGUMENT_CHOICE)
		return false;
	return argument->kind != ARGUMENT_FLAGS ||
	       (argument->set != SET_PROTECTION && argument->set != SET_ACCESS &&
		(argument->set != SET_OPEN || !strstr(call->syscall->name, "open")));
}

static void fd_write(struct output *output, int32_t fd, const char *name)
{
	if (fd == AT_FDCWD)
		output_text(output, "CWD");
	else
		output_signed(output, fd);
	if (name)
		output_format(output, "<%s>", name);
}

static void string_write(struct output *output, const char *text, bool is_cut)
{
	quoted_write(output, text, strlen(text));
	output_text(output, is_cut ? "..." : "");
}

void argument_write(struct output *output, enum arch arch, const struct call *call, unsigned index)
{
	const struct argument *argument = &call->syscall->arguments[index];
	const char *text = call->texts[index];
	uint64_t value = value_of(call, index);

	if (argument->kind == ARGUMENT_CHOICE)
		text = constant_name(arch, argument->set, value);
	if (argument->kind == ARGUMENT_FD)
		fd_write(output, (int32_t)value, text);
	else if (argument->kind == ARGUMENT_FLAGS && !argument_is_blank(call, index))
		flags_write(output, arch, argument->set, value);
	else if (argument->kind == ARGUMENT_SIGNED)
		output_signed(output, argument->is_narrow ? (int32_t)value : (int64_t)value);
	else if (argument->kind == ARGUMENT_UNSIGNED)
		output_decimal(output, value, 0);
	else if (argument->kind == ARGUMENT_OCTAL)
		output_format(output, "%#o", (uint16_t)value);
	else if (argument->kind == ARGUMENT_STRING && text)
		string_write(output, text, call->cuts & 1U << index);
	else if (text)
		output_text(output, text);
	else
		address_write(output, value);
}

void result_write(struct output *output, enum arch arch, const struct call *call)
{
	char buffer[NUMBERED_NAME_SIZE];
	int error = call_error(call);

	if (!call->has_end)
		output_char(output, '?');
	else if (error)
		output_format(output, "-1 %s (%s)", errno_name(arch, error, buffer),
			      error >= FIRST_RESTART && error <= LAST_RESTART ?
				      "Interrupted, and may be restarted" :
				      strerror_l(error, text_plain_locale()));
	else if (call->syscall->returns_address)
		address_write(output, (uint64_t)call->result);
	else
		output_signed(output, call->result);
}
