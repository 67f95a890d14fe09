#include "session/stages/wait_kind.h"

#include "base/hash.h"
#include "base/text.h"
#include "session/symbolize.h"
#include "wire/arch.h"

enum { IN_FUTEX = WAIT_KIND_COUNT, IN_POLL, SAYS_NOTHING };

/* By the start of the name, since compilers and kernel versions add to its end. */
static const struct {
	const char *prefix;
	uint8_t kind;
} functions[] = {
	{ "futex_wait", IN_FUTEX },
	{ "__futex_wait", IN_FUTEX },
	{ "futex_lock_pi", IN_FUTEX },
	{ "ep_poll", IN_POLL },
	{ "do_epoll_wait", IN_POLL },
	{ "do_sys_poll", IN_POLL },
	{ "do_select", IN_POLL },
	{ "do_nanosleep", WAIT_SLEEP },
	{ "hrtimer_nanosleep", WAIT_SLEEP },
	{ "sigsuspend", WAIT_SLEEP },
	{ "do_sigtimedwait", WAIT_SLEEP },
	{ "timerfd_read", WAIT_SLEEP },
	{ "eventfd_read", WAIT_CONDITION },
	{ "pipe_read", WAIT_PIPE },
	{ "pipe_write", WAIT_PIPE },
	{ "pipe_wait", WAIT_PIPE },
	{ "anon_pipe_", WAIT_PIPE },
	{ "do_wait", WAIT_CHILD },
	{ "wait_for_vfork_done", WAIT_CHILD },
	/* Where that is inlined. Its other caller also waits for a process: a user-mode helper. */
	{ "wait_for_completion_state", WAIT_CHILD },
	{ "sock_", WAIT_NETWORK },
	{ "sk_wait_data", WAIT_NETWORK },
	{ "sk_stream_wait", WAIT_NETWORK },
	{ "unix_", WAIT_NETWORK },
	{ "inet_", WAIT_NETWORK },
	{ "inet6_", WAIT_NETWORK },
	{ "io_schedule", WAIT_DISK },
	{ "vfs_fsync", WAIT_DISK },
	{ "do_fsync", WAIT_DISK },
	{ "jbd2_", WAIT_DISK },
	{ "balance_dirty_pages", WAIT_DISK },
	{ "locks_lock_inode_wait", WAIT_LOCK },
	{ "fcntl_setlk", WAIT_LOCK },
	{ "do_semtimedop", WAIT_LOCK },
	{ "__do_semtimedop", WAIT_LOCK },
	{ "handle_mm_fault", WAIT_PAGE_FAULT },
	{ "do_user_addr_fault", WAIT_PAGE_FAULT },
	{ "do_page_fault", WAIT_PAGE_FAULT },
};

static struct error *location_kind(struct wait_kinds *kinds, struct session *session,
				   const struct location *location, uint8_t *kind)
{
	const struct function *function;

	TRY(vector_extend(&kinds->by_location, (size_t)location->id + 1));
	*kind = kinds->by_location.items[location->id];
	if (*kind)
		return NULL;
	TRY(names_function(session, location, &function));
	*kind = SAYS_NOTHING;
	for (size_t i = 0; i < COUNT_OF(functions) && *kind == SAYS_NOTHING; i++) {
		if (text_after(function->name, functions[i].prefix))
			*kind = functions[i].kind;
	}
	kinds->by_location.items[location->id] = *kind;
	return NULL;
}

/* The outermost frame that says anything is believed: a page fault also waits for the disk. */
struct error *wait_kinds_find(struct wait_kinds *kinds, struct session *session,
			      const struct held_stack *stack, const uint64_t arguments[static 3],
			      struct wait_facts *facts, bool *is_poll)
{
	size_t count = held_stack_kernel_frames(stack);
	uint8_t kind = count ? SAYS_NOTHING : WAIT_UNKNOWN;

	while (count && kind == SAYS_NOTHING)
		TRY(location_kind(kinds, session, stack->frames.items[--count].location, &kind));
	*is_poll = kind == IN_POLL;
	*facts = kind == IN_FUTEX && arguments[0] ?
			 wait_facts_of_futex(arguments) :
			 (struct wait_facts){ .kind = kind < WAIT_KIND_COUNT ? kind : WAIT_OTHER };
	return NULL;
}

/* Enough frames to get past libc and a wrapper, and few enough for many callers to share. */
static uint32_t poll_place(const struct held_stack *stack)
{
	enum { FRAMES = 5 };
	size_t first = held_stack_kernel_frames(stack);
	uint64_t hash = 0;

	for (size_t i = first; i < MIN(stack->frames.count, first + FRAMES); i++)
		hash = hash_word(hash, stack->frames.items[i].location->offset);
	return (uint32_t)hash | 1;
}

static size_t poll_find(const struct poll_kinds *polls, uint32_t place)
{
	size_t i = 0;

	while (i < KNOWN_POLLS && polls->places[i] != place)
		i++;
	return i;
}

void poll_kinds_set(struct poll_kinds *polls, const struct held_stack *stack, enum wait_kind kind)
{
	uint32_t place = poll_place(stack);
	size_t i = poll_find(polls, place);

	if (i == KNOWN_POLLS)
		i = polls->next++ % KNOWN_POLLS;
	polls->places[i] = place;
	polls->kinds[i] = (uint8_t)kind;
}

enum wait_kind poll_kinds_get(const struct poll_kinds *polls, const struct held_stack *stack)
{
	size_t i = poll_find(polls, poll_place(stack));

	return i < KNOWN_POLLS ? polls->kinds[i] : WAIT_OTHER;
}
