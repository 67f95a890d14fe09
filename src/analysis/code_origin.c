#include "analysis/code_origin.h"

#include <fnmatch.h>

#include "base/text.h"

/* Each table holds fnmatch() patterns, and ends in NULL. */
static const char *const libc_objects[] = {
	"libc.so*",	   "libc-[0-9]*", "libc.musl-*", "ld-linux*",
	"ld-musl-*",	   "ld-[0-9]*",	  "libm.so*",	 "libm-[0-9]*",
	"libpthread[.-]*", "librt[.-]*",  "libdl[.-]*",	 "libgcc_s.so*",
	"libresolv[.-]*",  "libnss_*",	  "\\[vdso]",	 "lib[altu]san.so*",
	"libubsan.so*",	   NULL,
};

static const char *const standard_objects[] = {
	"libstdc++.so*", "libc++.so*", "libc++abi.so*", "libgomp.so*",	     "libomp.so*",
	"libstd-*.so",	 "python",     "python[23]",	"python[23].[0-9]*", "libpython[23]*",
	"libjvm.so",	 "libjli.so",  "libjava.so",	"libnio.so",	     "libnet.so",
	"java",		 "node",       "nodejs",	"libnode.so*",	     NULL,
};

static const char *const startup_names[] = {
	"_start",
	"__libc_start_*",
	"_dl_start*",
	"_dl_sysdep_start",
	"libc_start_main*",
	"start_thread",
	"clone",
	"clone3",
	"__clone*",
	"__GI___clone*",
	"thread_start",
	"runtime.goexit*",
	"runtime.main",
	NULL,
};

/* In a static binary: names that C reserves, and the calls in which a thread can block. */
static const char *const libc_names[] = {
	"__*",	     "_IO_*",		"_dl_*",	"_int_*",    "*@plt",	   "pthread_*",
	"sem_*wait", "do_futex_wait*",	"futex_*wait*", "syscall",   "sleep",	   "usleep",
	"nanosleep", "clock_nanosleep", "pause",	"read",	     "readv",	   "pread",
	"pread64",   "write",		"writev",	"pwrite",    "pwrite64",   "open",
	"open64",    "close",		"fread",	"fwrite",    "fgets",	   "fflush",
	"getline",   "getdelim",	"fsync",	"fdatasync", "flock",	   "fcntl",
	"poll",	     "ppoll",		"select",	"pselect",   "epoll_wait", "epoll_pwait",
	"accept",    "accept4",		"connect",	"recv",	     "recvfrom",   "recvmsg",
	"send",	     "sendto",		"sendmsg",	"wait",	     "wait4",	   "waitid",
	"waitpid",   "sigwait",		"sigsuspend",	"system",    NULL,
};

/* C++, Rust and Java. */
static const char *const standard_names[] = {
	"std::*",   "core::*",	 "alloc::*", "<std::*", "<core::*",    "<alloc::*",
	"java.*.*", "javax.*.*", "jdk.*.*",  "sun.*.*", "com.sun.*.*", NULL,
};

/* Go's packages that lie between a program and a wait. */
static const char *const go_packages[] = {
	"runtime", "syscall", "internal", "sync",    "time",   "os",	   "io",       "bufio",
	"fmt",	   "log",     "net",	  "context", "crypto", "database", "encoding", NULL,
};

/* GCC's copies of a C function, such as sync.part.0, which are of no Go package. */
static const char *const clone_names[] = {
	"*.part.[0-9]*", "*.isra.[0-9]*", "*.constprop.[0-9]*", "*.lto_priv.[0-9]*", "*.cold", NULL,
};

/* What is inlined from the system's headers. */
static const char *const standard_files[] = {
	"*/include/c++/*",
	"/usr/include/*bits/*",
	"/rustc/*/library/*",
	NULL,
};

/* Of Python and JavaScript. What is installed beside the standard library is the program's. */
static const char *const language_files[] = {
	"*/lib/python[23].*/*", "*/lib64/python[23].*/*", "<frozen *>", "node:*", NULL,
};
static const char *const package_files[] = { "*/site-packages/*", "*/dist-packages/*", NULL };

static bool matches(const char *const *patterns, const char *text)
{
	for (; text && *patterns; patterns++) {
		if (fnmatch(*patterns, text, 0) == 0)
			return true;
	}
	return false;
}

static bool is_of_go_library(const char *name)
{
	for (const char *const *package = go_packages; *package; package++) {
		const char *rest = text_after(name, *package);

		if (rest && (*rest == '.' || *rest == '/'))
			return !matches(clone_names, name);
	}
	return false;
}

static enum code_origin language_origin(const struct source_frame *frame)
{
	bool is_standard =
		matches(standard_names, frame->function->name) ||
		(matches(language_files, frame->file) && !matches(package_files, frame->file));

	return is_standard ? CODE_STANDARD : CODE_PROGRAM;
}

enum code_origin code_origin_of(const struct location *location, const struct source_frame *frame)
{
	const struct dso *dso = location->dso;
	const char *name = frame->function->name;

	if (dso->in_kernel && !location->cut)
		return CODE_KERNEL;
	if (!dso->object)
		return CODE_NONE;
	if (dso->is_language || dso->is_jit)
		return language_origin(frame);
	if (matches(startup_names, name))
		return CODE_STARTUP;
	if (matches(libc_objects, dso->name) || matches(libc_names, name))
		return CODE_LIBC;
	if (matches(standard_objects, dso->name) || strstr(dso->path, "/lib-dynload/") ||
	    matches(standard_names, name) || is_of_go_library(name) ||
	    (frame->function->kind == FUNCTION_INLINED && matches(standard_files, frame->file)))
		return CODE_STANDARD;
	return CODE_PROGRAM;
}

size_t code_origin_choose(const enum code_origin *origins, size_t count)
{
	size_t best = 0;

	for (size_t i = 1; i < count; i++) {
		if (origins[i] > origins[best])
			best = i;
	}
	while (origins[best] == CODE_LIBC && best + 1 < count && origins[best + 1] == CODE_LIBC)
		best++;
	return best;
}
