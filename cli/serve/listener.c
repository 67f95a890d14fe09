#include "cli/serve/listener.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"

DEFINE_CLEANUP(struct addrinfo, freeaddrinfo)

static struct error *address_rejected(const char *address)
{
	return error_hint(error_new(ERROR_USAGE, "--listen cannot be '%s'", address),
			  "give an address and a port, as in " LISTENER_DEFAULT
			  ", [::1]:8226 or 0.0.0.0:8226");
}

static struct error *address_resolve(const char *address, struct addrinfo **found)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
	const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
	int length = colon ? (int)(colon - address) : 0;
	int brackets = length > 2 && address[0] == '[' && address[length - 1] == ']';
	AUTO_FREE char *host = text_format("%.*s", length - 2 * brackets, address + brackets);
	uint64_t number;

	TRY_ALLOCATE(host);
	if (port[strspn(port, "0123456789")] || !text_to_u64(port, &number) ||
	    number > UINT16_MAX || (!brackets && strchr(host, ':')))
		return address_rejected(address);
	int failure = getaddrinfo(*host ? host : "127.0.0.1", port, &hints, found);
	if (failure)
		return error_hint(error_new(ERROR_FAILED, "cannot listen on '%s': %s", address,
					    gai_strerror(failure)),
				  "give one of this machine's addresses");
	return NULL;
}

static struct error *listener_describe(struct listener *listener)
{
	union {
		struct sockaddr any;
		struct sockaddr_in four;
		struct sockaddr_in6 six;
	} bound = { 0 };
	socklen_t size = sizeof(bound);
	char host[NI_MAXHOST], port[NI_MAXSERV];

	if (getsockname(listener->fd, &bound.any, &size) != 0 ||
	    getnameinfo(&bound.any, size, host, sizeof(host), port, sizeof(port),
			NI_NUMERICHOST | NI_NUMERICSERV) != 0)
		return error_system(errno, "cannot tell where the server listens");
	bool is_six = bound.any.sa_family == AF_INET6;
	bool is_any = is_six ? IN6_IS_ADDR_UNSPECIFIED(&bound.six.sin6_addr) :
			       bound.four.sin_addr.s_addr == INADDR_ANY;

	listener->is_loopback = is_six ? IN6_IS_ADDR_LOOPBACK(&bound.six.sin6_addr) :
					 ntohl(bound.four.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
	if (is_any && gethostname(host, sizeof(host)) == 0)
		is_six = false;
	snprintf(listener->authority, sizeof(listener->authority), is_six ? "[%s]:%s" : "%s:%s",
		 host, port);
	return NULL;
}

static struct error *listening_failed(int number, const char *address)
{
	struct error *error = error_system(number, "cannot listen on '%s'", address);

	if (number == EADDRINUSE)
		return error_hint(error,
				  "choose another port with --listen, or 0 for any free one");
	if (number == EACCES)
		return error_hint(error, "choose a port above 1023 with --listen");
	return error_hint(error, "give one of this machine's addresses");
}

struct error *listener_open(const char *address, struct listener *listener)
{
	AUTO(freeaddrinfo) struct addrinfo *found = NULL;
	const int on = 1;

	TRY(address_resolve(address, &found));
	listener->fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (listener->fd < 0 ||
	    setsockopt(listener->fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) != 0 ||
	    bind(listener->fd, found->ai_addr, found->ai_addrlen) != 0 ||
	    listen(listener->fd, SOMAXCONN) != 0)
		return listening_failed(errno, address);
	return listener_describe(listener);
}
