#include "analysis/syscall/call_texts.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "analysis/syscall/socket_address.h"

/* The kernel ends a string with this if it copied only the start. */
#define CUT_MARK "..."

uint32_t text_keep(struct traced_thread *thread, const void *text, size_t size)
{
	enum { MAX_KEPT = 1 << 16 };
	size_t at = thread->texts.size;

	if (at > MAX_KEPT)
		return 0;
	output_bytes(&thread->texts, text, size);
	output_char(&thread->texts, '\0');
	return thread->texts.failure ? 0 : (uint32_t)at + 1;
}

void texts_take_strings(struct traced_thread *thread, const struct syscall *syscall,
			const struct tracepoint *format, struct bytes raw)
{
	const size_t mark = strlen(CUT_MARK);

	for (unsigned i = 0; i < syscall->argument_count; i++) {
		const struct argument *argument = &syscall->arguments[i];
		const struct tracepoint_field *copy = syscall_string_field(format, argument);

		/* An empty string has its NUL; one that could not be read has nothing. */
		if (!copy || !field_bytes(copy, raw).size)
			continue;
		struct bytes string = field_string(copy, raw);
		bool is_cut = string.size >= mark &&
			      memcmp(string.data + string.size - mark, CUT_MARK, mark) == 0;

		thread->at.arguments[i] =
			text_keep(thread, string.data, string.size - (is_cut ? mark : 0));
		thread->at.cuts |= (unsigned)is_cut << i;
		thread->at.addresses[i] =
			field_integer(tracepoint_field(format, argument->name), raw);
	}
}

static struct error *address_keep(struct traced_thread *thread, enum arch arch,
				  struct cursor address, uint32_t *place)
{
	AUTO_OUTPUT struct output whole = { 0 };
	AUTO_OUTPUT struct output peer = { 0 };
	bool is_whole = socket_address_write(address, arch, &whole, &peer);

	TRY(output_flush(&whole));
	TRY(output_flush(&peer));
	if (is_whole) {
		*place = text_keep(thread, whole.data, whole.size);
		thread->at.peer = peer.size ? text_keep(thread, peer.data, peer.size) : 0;
	}
	return NULL;
}

/*
 * A TCP socket enters SYN_SENT within its own connect(), with the peer that the kernel took from
 * the argument. No interrupt causes that change, so the sample's thread is the caller.
 */
struct error *texts_take_peer(struct traced_thread *thread, enum arch arch,
			      const struct tracepoint *format, struct bytes raw)
{
	struct sockaddr_in6 v6 = {
		(sa_family_t)field_integer(tracepoint_field(format, "family"), raw),
		htons((uint16_t)field_integer(tracepoint_field(format, "dport"), raw)),
	};
	struct sockaddr_in v4 = { v6.sin6_family, v6.sin6_port };
	bool is_v6 = v6.sin6_family == AF_INET6;
	const struct tracepoint_field *field =
		tracepoint_field(format, is_v6 ? "daddr_v6" : "daddr");
	size_t size = is_v6 ? sizeof(v6.sin6_addr) : sizeof(v4.sin_addr);

	if (!field || field_integer(tracepoint_field(format, "newstate"), raw) != TCP_SYN_SENT ||
	    field_bytes(field, raw).size != size)
		return NULL;
	memcpy(is_v6 ? (void *)&v6.sin6_addr : &v4.sin_addr, field_bytes(field, raw).data, size);
	thread->at.is_tcp = true;
	return address_keep(thread, arch,
			    is_v6 ? cursor_over(&v6, sizeof(v6)) : cursor_over(&v4, sizeof(v4)),
			    &thread->at.tcp_address);
}

void texts_take_stack(struct traced_thread *thread, struct bytes stack)
{
	thread->at.stack = stack.size ? text_keep(thread, stack.data, stack.size) : 0;
	thread->at.stack_size = (uint32_t)stack.size;
}

/* Whether the caller's buffer is known to have had room for all of a returned address. */
static bool had_room(const struct traced_thread *thread, const struct memory_copy *copy,
		     bool swapped)
{
	const char *top = text_at(thread, thread->at.stack);

	if (!top || !copy->size_place)
		return false;
	struct cursor stack = cursor_over(top, thread->at.stack_size);

	stack.swapped = swapped;
	cursor_take(&stack, copy->size_place - 1U);
	return cursor_u32(&stack) >= copy->bytes.size && !stack.failed;
}

struct error *texts_take_memory(struct traced_thread *thread, enum arch arch,
				const struct syscall *syscall, struct cursor copies)
{
	for (struct memory_copy copy; call_memory_next(&copies, &copy);) {
		struct cursor bytes = cursor_over(copy.bytes.data, copy.bytes.size);
		uint32_t *place = &thread->at.copies[copy.argument];

		if (syscall->arguments[copy.argument].pointee == POINTEE_RETURNED_ADDRESS &&
		    !had_room(thread, &copy, copies.swapped))
			continue;
		bytes.swapped = copies.swapped;
		thread->at.addresses[copy.argument] = copy.address;
		if (syscall->arguments[copy.argument].kind == ARGUMENT_SOCKET_ADDRESS)
			TRY(address_keep(thread, arch, bytes, place));
		else
			*place = text_keep(thread, copy.bytes.data, copy.bytes.size);
	}
	return NULL;
}
