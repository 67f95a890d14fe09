/* The names of system calls and of the constants in their arguments, from the system's headers. */
#pragma once

#include "wire/arch.h"

/* list-constants says which macros each has. */
enum constant_set {
	SET_SYSCALL,
	SET_ERRNO,
	SET_SIGNAL,
	SET_SIGNAL_MASK,
	SET_OPEN,
	SET_AT,
	SET_UNLINK,
	SET_FCNTL,
	SET_IOCTL,
	SET_PROTECTION,
	SET_MAP,
	SET_REMAP,
	SET_ADVICE,
	SET_SEEK,
	SET_RENAME,
	SET_CLONE,
	SET_RESOURCE,
	SET_CLOCK,
	SET_FUTEX,
	SET_WAIT,
	SET_RANDOM,
	SET_EPOLL,
	SET_PRCTL,
	SET_FAMILY,
	SET_SOCKET,
	SET_MESSAGE,
	SET_ACCESS,
	SET_COUNT,
};

/* A list ends with one that has no name. */
struct constant {
	const char *name; /* without the set's prefix: "CLOEXEC" */
	uint64_t value;
};

extern const struct constant *const constants_x86_64[SET_COUNT];
extern const struct constant *const constants_aarch64[SET_COUNT];

/* An empty list if this build had no headers for the architecture. */
static inline const struct constant *constants_of(enum arch arch, enum constant_set set)
{
	static const struct constant none;
	const struct constant *list = arch == ARCH_X86_64 ? constants_x86_64[set] :
				      arch == ARCH_ARM64  ? constants_aarch64[set] :
							    NULL;

	return list ?: &none;
}

#define constant_each(constant_, arch, set)                                                   \
	for (const struct constant *(constant_) = constants_of(arch, set); (constant_)->name; \
	     (constant_)++)

/* Or NULL. */
static inline const char *constant_name(enum arch arch, enum constant_set set, uint64_t value)
{
	constant_each(each, arch, set)
	{
		if (each->value == value)
			return each->name;
	}
	return NULL;
}
