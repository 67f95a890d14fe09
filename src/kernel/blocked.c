#include "kernel/blocked.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/file.h"
#include "base/text.h"
#include "kernel/proc.h"

enum {
	/* Of a wait for many fds, only so many are looked at. */
	MAX_FDS = 32,
	/* Newer than the oldest headers, and the same on every architecture. */
	CALL_CLONE3 = 435,
	CALL_EPOLL_PWAIT2 = 441,
};

/* Where a call's number does not settle the kind. */
enum { BY_FD = WAIT_KIND_COUNT, BY_FUTEX, BY_POLL, BY_SELECT, BY_EPOLL, BY_CLONE };

static const struct {
	long number;
	uint8_t kind;
} calls[] = {
	{ SYS_futex, BY_FUTEX },
	{ SYS_read, BY_FD },
	{ SYS_write, BY_FD },
	{ SYS_readv, BY_FD },
	{ SYS_writev, BY_FD },
	{ SYS_pread64, BY_FD },
	{ SYS_pwrite64, BY_FD },
	{ SYS_preadv, BY_FD },
	{ SYS_pwritev, BY_FD },
	{ SYS_preadv2, BY_FD },
	{ SYS_pwritev2, BY_FD },
	{ SYS_sendfile, BY_FD },
	{ SYS_splice, BY_FD },
	{ SYS_copy_file_range, BY_FD },
	{ SYS_ppoll, BY_POLL },
	{ SYS_pselect6, BY_SELECT },
	{ SYS_epoll_pwait, BY_EPOLL },
	{ CALL_EPOLL_PWAIT2, BY_EPOLL },
#ifdef SYS_poll
	{ SYS_poll, BY_POLL },
	{ SYS_select, BY_SELECT },
	{ SYS_epoll_wait, BY_EPOLL },
	{ SYS_pause, WAIT_SLEEP },
	{ SYS_vfork, WAIT_CHILD },
	{ SYS_rename, WAIT_DISK },
	{ SYS_unlink, WAIT_DISK },
#endif
	{ SYS_nanosleep, WAIT_SLEEP },
	{ SYS_clock_nanosleep, WAIT_SLEEP },
	{ SYS_rt_sigsuspend, WAIT_SLEEP },
	{ SYS_rt_sigtimedwait, WAIT_SLEEP },
	{ SYS_clone, BY_CLONE },
	{ CALL_CLONE3, BY_CLONE },
	{ SYS_wait4, WAIT_CHILD },
	{ SYS_waitid, WAIT_CHILD },
	{ SYS_flock, WAIT_LOCK },
	{ SYS_fcntl, WAIT_LOCK },
	{ SYS_semop, WAIT_LOCK },
	{ SYS_semtimedop, WAIT_LOCK },
	{ SYS_accept, WAIT_NETWORK },
	{ SYS_accept4, WAIT_NETWORK },
	{ SYS_connect, WAIT_NETWORK },
	{ SYS_recvfrom, WAIT_NETWORK },
	{ SYS_recvmsg, WAIT_NETWORK },
	{ SYS_recvmmsg, WAIT_NETWORK },
	{ SYS_sendto, WAIT_NETWORK },
	{ SYS_sendmsg, WAIT_NETWORK },
	{ SYS_sendmmsg, WAIT_NETWORK },
	{ SYS_fsync, WAIT_DISK },
	{ SYS_fdatasync, WAIT_DISK },
	{ SYS_sync, WAIT_DISK },
	{ SYS_syncfs, WAIT_DISK },
	{ SYS_sync_file_range, WAIT_DISK },
	{ SYS_msync, WAIT_DISK },
	{ SYS_fallocate, WAIT_DISK },
	{ SYS_ftruncate, WAIT_DISK },
	{ SYS_getdents64, WAIT_DISK },
	{ SYS_newfstatat, WAIT_DISK },
	{ SYS_statx, WAIT_DISK },
	{ SYS_unlinkat, WAIT_DISK },
	{ SYS_io_getevents, WAIT_DISK },
};

int blocked_call_open(int tid)
{
	char path[64];

	snprintf(path, sizeof(path), THREAD_FILE "syscall", tid, tid);
	return open(path, O_RDONLY | O_CLOEXEC);
}

bool blocked_call_read(int fd, int pid, int tid, struct blocked_call *call)
{
	char text[256] = "", *at = text;
	uint64_t words[COUNT_OF(call->arguments) + 2];
	size_t count = 0;

	if (read(fd, text, sizeof(text) - 1) <= 0)
		return false;
	*call = (struct blocked_call){ pid, tid, strtol(text, &at, 10) };
	while (*at == ' ' && count < COUNT_OF(words))
		words[count++] = strtoull(at, &at, 16);
	if (count < 2)
		return false;
	memcpy(call->arguments, words, (count - 2) * sizeof(*words));
	call->sp = words[count - 2];
	call->pc = words[count - 1];
	call->is_32_bit = (call->sp | call->pc) <= UINT32_MAX;
	/* A kernel thread, and one that is exiting, have no place in user space. */
	return call->sp && call->pc;
}

size_t blocked_memory_read(const struct blocked_call *call, uint64_t address, void *into,
			   size_t size)
{
	struct iovec local = { into, size }, remote = { (void *)(uintptr_t)address, size };
	ssize_t done = process_vm_readv(call->tid, &local, 1, &remote, 1, 0);

	return done < 0 ? 0 : (size_t)done;
}

/* Only cached attributes are asked for: a file server that hangs the thread must not hang us. */
static enum wait_kind fd_kind(const struct blocked_call *call, int fd)
{
	static const struct {
		const char *prefix;
		enum wait_kind kind;
	} targets[] = {
		{ "socket:", WAIT_NETWORK },
		{ "pipe:", WAIT_PIPE },
		{ "anon_inode:[eventfd]", WAIT_CONDITION },
		{ "anon_inode:[signalfd]", WAIT_CONDITION },
		{ "anon_inode:[timerfd]", WAIT_SLEEP },
		{ "anon_inode:[pidfd]", WAIT_CHILD },
	};
	char path[64], target[32] = "";
	struct statx status;

	snprintf(path, sizeof(path), THREAD_FILE "fd/%d", call->tid, call->tid, fd);
	if (readlink(path, target, sizeof(target) - 1) < 0)
		return WAIT_OTHER;
	for (size_t i = 0; i < COUNT_OF(targets); i++) {
		if (text_after(target, targets[i].prefix))
			return targets[i].kind;
	}
	if (*target != '/' || statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status) != 0)
		return WAIT_OTHER;
	if (S_ISFIFO(status.stx_mode))
		return WAIT_PIPE;
	return S_ISCHR(status.stx_mode) ? WAIT_OTHER : WAIT_DISK;
}

/* An event loop also watches fds of its own making, so the kind that says the most is taken. */
static enum wait_kind kind_with_fd(enum wait_kind kind, const struct blocked_call *call, int fd)
{
	static const uint8_t ranks[WAIT_KIND_COUNT] = {
		[WAIT_OTHER] = 1, [WAIT_DISK] = 2,	[WAIT_PIPE] = 3,
		[WAIT_CHILD] = 4, [WAIT_CONDITION] = 5, [WAIT_NETWORK] = 6
	};
	enum wait_kind own = fd < 0 || kind == WAIT_NETWORK ? kind : fd_kind(call, fd);

	return ranks[own] > ranks[kind] ? own : kind;
}

static enum wait_kind poll_kind(const struct blocked_call *call)
{
	struct pollfd fds[MAX_FDS];
	size_t wanted = MIN((size_t)(uint32_t)call->arguments[1], COUNT_OF(fds)) * sizeof(*fds);
	size_t count = blocked_memory_read(call, call->arguments[0], fds, wanted) / sizeof(*fds);
	enum wait_kind kind = WAIT_SLEEP;

	for (size_t i = 0; i < count; i++)
		kind = kind_with_fd(kind, call, fds[i].fd);
	return kind;
}

static enum wait_kind select_kind(const struct blocked_call *call)
{
	uint8_t bits[FD_SETSIZE / 8];
	size_t limit = MIN((size_t)(uint32_t)call->arguments[0], 8 * sizeof(bits)), seen = 0;
	enum wait_kind kind = WAIT_SLEEP;

	for (size_t set = 1; set <= 2; set++) {
		size_t size =
			blocked_memory_read(call, call->arguments[set], bits, (limit + 7) / 8);

		for (size_t fd = 0; fd < MIN(limit, 8 * size); fd++) {
			if (bits[fd / 8] >> fd % 8 & 1 && seen++ < MAX_FDS)
				kind = kind_with_fd(kind, call, (int)fd);
		}
	}
	return kind;
}

static enum wait_kind epoll_kind(const struct blocked_call *call)
{
	char text[MAX_FDS * 96];
	enum wait_kind kind = WAIT_SLEEP;

	if (!file_read_line(text, sizeof(text), THREAD_FILE "fdinfo/%d", call->tid, call->tid,
			    (int)call->arguments[0]))
		return WAIT_OTHER;
	for (const char *at = text; (at = strstr(at, "\ntfd:")); at++) {
		char *end;
		long fd = strtol(at + strlen("\ntfd:"), &end, 10);

		if (*end == ' ')
			kind = kind_with_fd(kind, call, (int)fd);
	}
	return kind;
}

/* The id that a thread has in its own pid namespace, which is the one that a mutex holds. */
static int inner_tid(int tid)
{
	char text[2048];

	if (!file_read_line(text, sizeof(text), THREAD_FILE "status", tid, tid))
		return 0;
	char *line = strstr(text, "\nNSpid:"), *end = line ? strchr(line + 1, '\n') : NULL;
	if (!end)
		return tid;
	*end = '\0';
	return (int)strtol(strrchr(line, '\t') ?: end, NULL, 10);
}

/* 0 unless the number is that of a thread which can hold the futex. */
static int owner_find(const struct blocked_call *call, int inner, bool is_shared)
{
	AUTO_NUMBER_SET struct number_set tids = { 0 };
	struct task_status status;

	if (inner <= 0)
		return 0;
	if (inner_tid(call->tid) == call->tid)
		return proc_status(inner, &status) && (is_shared || status.pid == call->pid) ?
			       inner :
			       0;
	error_discard(proc_threads(call->pid, &tids));
	vector_each(tid, &tids.numbers) {
		if (inner_tid(*tid) == inner)
			return *tid;
	}
	return 0;
}

/*
 * A robust or priority-inheriting mutex has its owner in the futex word; glibc's others, after it.
 * A join expects the tid of the thread that it waits for, which is of the same process.
 */
static struct wait_facts futex_facts(const struct blocked_call *call)
{
	struct wait_facts facts = wait_facts_of_futex(call->arguments);
	bool is_shared = !(call->arguments[1] & FUTEX_PRIVATE_FLAG);
	struct {
		uint32_t word, recursions;
		int32_t owner;
		uint32_t users;
	} mutex;

	if (facts.kind == WAIT_CHILD)
		facts.owner_tid = owner_find(call, (int)call->arguments[2], false);
	if (facts.kind != WAIT_LOCK ||
	    blocked_memory_read(call, facts.address, &mutex, sizeof(mutex)) != sizeof(mutex))
		return facts;
	if (mutex.word & FUTEX_WAITERS)
		facts.owner_tid = owner_find(call, (int)(mutex.word & FUTEX_TID_MASK), is_shared);
	else if (mutex.word == 2 && mutex.users > 0)
		facts.owner_tid = owner_find(call, mutex.owner, is_shared);
	return facts;
}

/* posix_spawn() waits in a clone until the child has called exec. */
static enum wait_kind clone_kind(const struct blocked_call *call)
{
	uint64_t flags = call->arguments[0];

	if (call->number == CALL_CLONE3 &&
	    blocked_memory_read(call, call->arguments[0], &flags, sizeof(flags)) != sizeof(flags))
		return WAIT_OTHER;
	return flags & CLONE_VFORK ? WAIT_CHILD : WAIT_OTHER;
}

static enum wait_kind call_kind(const struct blocked_call *call, uint8_t listed)
{
	switch (listed) {
	case BY_FD:
		return fd_kind(call, (int)call->arguments[0]);
	case BY_POLL:
		return poll_kind(call);
	case BY_SELECT:
		return select_kind(call);
	case BY_EPOLL:
		return epoll_kind(call);
	case BY_CLONE:
		return clone_kind(call);
	default:
		return (enum wait_kind)listed;
	}
}

struct wait_facts blocked_call_facts(const struct blocked_call *call)
{
	struct wait_facts facts = { .kind = WAIT_OTHER };

	if (call->number < 0 && !strchr("Tt", proc_state(call->tid)))
		facts.kind = WAIT_PAGE_FAULT;
	/* 32-bit programs number their calls differently. */
	for (size_t i = 0; i < COUNT_OF(calls) && !call->is_32_bit; i++) {
		if (calls[i].number != call->number)
			continue;
		if (calls[i].kind == BY_FUTEX)
			return futex_facts(call);
		facts.kind = (uint8_t)call_kind(call, calls[i].kind);
	}
	return facts;
}

bool blocked_run_delay(int tid, uint64_t *delay)
{
	char text[96];

	if (!file_read_line(text, sizeof(text), THREAD_FILE "schedstat", tid, tid))
		return false;
	*delay = strtoull(strchr(text, ' ') ?: "", NULL, 10);
	return true;
}
