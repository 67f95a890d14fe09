/* The constants that are used here are the same on x86-64 and arm64. */
#include "analysis/syscall/fd_effects.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "base/text.h"

enum { MAX_NAME = 1024 };

void fds_follow_start(struct traced_process *process, const struct syscall *syscall,
		      const uint64_t *values)
{
	uint32_t first = (uint32_t)values[0], second = (uint32_t)values[1];

	switch (syscall->effect) {
	case FD_CLOSES:
	case FD_CONNECTS:
		fd_names_forget(process, first, first);
		break;
	case FD_CLOSES_RANGE:
		fd_names_forget(process, first, second);
		break;
	case FD_REPLACES:
		fd_names_forget(process, second, second);
		break;
	case FD_CONTROLS:
		if (first < process->fds.count && (second == F_SETFD || second == FIOCLEX))
			process->fds.items[first].survives_exec = false;
		break;
	case FD_MAY_SHARE:
		process->hides_fds |= (first & (CLONE_FILES | CLONE_THREAD)) == CLONE_FILES;
		break;
	case FD_ESCAPES:
		process->hides_fds = true;
		break;
	default:
		break;
	}
}

static struct error *opened_follow(struct traced_process *process, const struct call *call)
{
	bool has_folder = text_after(call->syscall->name, "openat") != NULL;
	const char *path = call->texts[has_folder], *folder = call->texts[0];
	const char *mark = call->cuts ? "..." : "";
	AUTO_FREE char *name = NULL;

	if (path && (!has_folder || *path == '/' || (int32_t)call->values[0] == AT_FDCWD))
		TRY_ALLOCATE(name = text_format("%s%s", path, mark));
	else if (path && folder && strlen(folder) < MAX_NAME && !text_ends_with(folder, "..."))
		TRY_ALLOCATE(name = text_format("%s/%s%s", folder, path, mark));
	return fd_name_set(process, (int32_t)call->result, (struct fd_name){ name });
}

/* By the arguments of socket(). NULL for the rarer kinds. */
static const char *protocol_of(const uint64_t *values)
{
	int family = (int)values[0], protocol = (int)values[2];
	int type = (int)values[1] & ~(SOCK_CLOEXEC | SOCK_NONBLOCK);

	if (family != AF_INET && family != AF_INET6)
		return family == AF_UNIX ? "unix" : family == AF_NETLINK ? "netlink" : NULL;
	if (type == SOCK_STREAM && (!protocol || protocol == IPPROTO_TCP))
		return "tcp";
	return type == SOCK_DGRAM && (!protocol || protocol == IPPROTO_UDP) ? "udp" : NULL;
}

/* A socket is named PROTOCOL:PEER. It takes the protocol from the call's first fd. */
static struct error *peer_follow(struct traced_process *process, const struct call *call,
				 int32_t fd, struct peer peer)
{
	const char *former = peer.is_tcp ? "tcp" : call->texts[0] ?: "socket";
	AUTO_FREE char *name = text_format("%.*s%s%s", (int)strcspn(former, ":"), former,
					   peer.name ? ":" : "", peer.name ?: "");

	TRY_ALLOCATE(name);
	return fd_name_set(process, fd, (struct fd_name){ name });
}

struct error *fds_follow_end(struct traced_process *process, const struct call *call,
			     struct peer peer)
{
	const struct syscall *syscall = call->syscall;
	const uint64_t *values = call->values;
	struct fd_name copy = { (char *)call->texts[0] };
	int64_t result = call->result;

	if (syscall->effect == FD_CONNECTS && (result == 0 || result == -EINPROGRESS))
		return peer_follow(process, call, (int32_t)values[0], peer);
	/* A failure leaves the socket as it was, or else without a peer. */
	if (syscall->effect == FD_CONNECTS && copy.name && result != -ENOTSOCK)
		return peer_follow(process, call, (int32_t)values[0], (struct peer){ 0 });
	if (result < 0 || syscall->effect == FD_UNCHANGED)
		return NULL;
	if (syscall->effect == FD_OPENS)
		return opened_follow(process, call);
	if (syscall->effect == FD_MAKES_SOCKET)
		return fd_name_set(process, (int32_t)result,
				   (struct fd_name){ (char *)protocol_of(values) });
	if (syscall->effect == FD_ACCEPTS)
		return peer_follow(process, call, (int32_t)result, peer);
	if (syscall->effect == FD_DUPLICATES || syscall->effect == FD_REPLACES) {
		copy.survives_exec = text_equal(syscall->name, "dup3") ?
					     !(values[2] & O_CLOEXEC) :
					     (int32_t)values[0] != result;
		return fd_name_set(process, (int32_t)result, copy);
	}
	if (syscall->effect == FD_CONTROLS && text_equal(syscall->name, "fcntl") &&
	    ((uint32_t)values[1] == F_DUPFD || (uint32_t)values[1] == F_DUPFD_CLOEXEC))
		return fd_name_set(process, (int32_t)result, copy);
	return NULL;
}
