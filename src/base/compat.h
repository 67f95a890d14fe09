/* What the oldest system that tacho builds on lacks: RHEL 8, with glibc 2.28 and its headers. */
#pragma once

#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef __GLIBC__
#error "tacho needs glibc 2.28 or later"
#elif !__GLIBC_PREREQ(2, 30)
#define gettid() ((pid_t)syscall(SYS_gettid))
#define tgkill(pid, tid, signal) ((int)syscall(SYS_tgkill, pid, tid, signal))
#endif

/* The kernel's headers have most of these as enumerators, so the names here must differ. */
#define READ_FORMAT_LOST (UINT64_C(1) << 4)
#define BRANCH_SAMPLE_COUNTERS (UINT64_C(1) << 19)
#define CAPABILITY_PERFMON 38
#define SYSCALL_PIDFD_OPEN 434 /* on every architecture */
#define PIDFD_OF_THREAD O_EXCL
