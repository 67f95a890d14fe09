/* The layouts and numbers that are used here are the same on x86-64 and arm64. */
#include "analysis/syscall/socket_address.h"

#include <arpa/inet.h>

static bool internet_write(struct cursor *address, int family, struct output *whole,
			   struct output *peer)
{
	bool is_v6 = family == AF_INET6;
	char host[INET6_ADDRSTRLEN];
	uint16_t port;

	cursor_copy(address, &port, sizeof(port));
	cursor_take(address, is_v6 ? sizeof(uint32_t) : 0); /* the flow label */
	const void *bytes =
		cursor_take(address, is_v6 ? sizeof(struct in6_addr) : sizeof(struct in_addr));
	if (address->failed || !inet_ntop(family, bytes, host, sizeof(host)))
		return false;
	output_format(whole, ", port: %u, addr: %s", ntohs(port), host);
	output_format(peer, is_v6 ? "[%s]:%u" : "%s:%u", host, ntohs(port));
	return true;
}

/* An abstract name begins with a NUL and may have more. As in /proc/net/unix, each is an '@'. */
static void path_write(struct cursor *address, struct output *whole, struct output *peer)
{
	size_t size = cursor_left(address);
	const char *path = cursor_take(address, size);

	if (!size)
		return;
	size = *path ? strnlen(path, size) : size;
	for (size_t i = 0; i < size; i++)
		output_char(peer, (char)(path[i] ?: '@'));
	output_format(whole, ", path: %s", output_string(peer));
}

bool socket_address_write(struct cursor address, enum arch arch, struct output *whole,
			  struct output *peer)
{
	int family = cursor_u16(&address);
	const char *name = constant_name(arch, SET_FAMILY, (uint64_t)family);

	if (address.failed)
		return false;
	if (name)
		output_format(whole, "{ .family: %s", name);
	else
		output_format(whole, "{ .family: %d", family);
	if (family == AF_UNIX)
		path_write(&address, whole, peer);
	if ((family == AF_INET || family == AF_INET6) &&
	    !internet_write(&address, family, whole, peer))
		return false;
	output_text(whole, " }");
	return true;
}
