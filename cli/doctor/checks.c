#include "cli/doctor/checks.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/resource.h>

#include "base/file.h"
#include "capture/open/diagnosis.h"
#include "capture/open/dummy.h"
#include "capture/sample/ring_sizes.h"
#include "event/catalogue.h"
#include "kernel/permissions.h"
#include "kernel/topology.h"
#include "kernel/tracefs.h"

enum { KIB = 1024, LARGE_RING = 4096 * KIB };

struct examination {
	struct arena *arena;
	const char *tables;
	struct permissions permissions;
	const struct error *no_access; /* NULL if events can be opened at all */
	struct number_set cpus;
	struct finding *finding; /* the one that the current check fills */
};

#define TEXT(...) arena_format(exam->arena, __VA_ARGS__)

static void limit(struct examination *exam, const char *blocks, const char *fix)
{
	exam->finding->verdict = VERDICT_LIMITED;
	exam->finding->blocks = blocks;
	exam->finding->fix = fix;
}

static void limit_by_error(struct examination *exam, const struct error *cause, const char *blocks)
{
	exam->finding->found = TEXT("%s", cause->message);
	limit(exam, blocks, cause->hint ? TEXT("%s", cause->hint) : NULL);
}

static void check_access(struct examination *exam)
{
	exam->finding->found = "this user may open them";
	if (!exam->no_access)
		return;
	limit_by_error(exam, exam->no_access, "all counting and recording; reports still work");
	exam->finding->verdict = VERDICT_BLOCKED;
}

static void check_pmu(struct examination *exam)
{
	struct event_attr attr = dummy_attr();
	const char *missing = diagnosis_missing_pmu();

	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	int counting = attr_try(&attr, 0, -1);
	attr.sample_period = 1000000;
	if (counting && !missing && exam->no_access) {
		exam->finding->found = "present, but it could not be tried";
	} else if (counting) {
		exam->finding->found = missing ?: "present, but it does not count cycles";
		limit(exam,
		      "cycles, instructions, cache and branch events; 'record' samples the clock",
		      "use bare metal, or give the virtual machine a PMU (QEMU: -cpu host,pmu=on)");
	} else if (attr_try(&attr, 0, -1)) {
		exam->finding->found = "it counts, but raises no interrupts";
		limit(exam, "sampling hardware events; 'record' samples the clock",
		      "have the firmware or the hypervisor pass the PMU's interrupt on");
	} else {
		exam->finding->found =
			kernel_setting("nmi_watchdog", 0) ?
				"it counts and samples; the NMI watchdog holds one counter" :
				"it counts and samples";
	}
}

static void check_paranoid(struct examination *exam)
{
	struct event_attr user = dummy_attr(), kernel = dummy_attr();
	int level = exam->permissions.paranoid;
	const char *blocks = NULL;
	int needed = 0;

	kernel.exclude_kernel = false;
	exam->finding->found = level == PARANOID_UNKNOWN ?
				       "it cannot be read" :
			       exam->permissions.perfmon && !exam->no_access ?
				       TEXT("%d, which does not bind this user", level) :
				       TEXT("%d", level);
	if (exam->no_access && (level <= 2 || exam->permissions.admin))
		return;
	if (exam->no_access) {
		blocks = "every event";
		needed = 2;
	} else if (attr_try(&kernel, 0, -1)) {
		blocks = "time and stacks in the kernel, context switches, most tracepoints; -a, "
			 "-C, -G";
	} else if (attr_try(&user, -1, exam->cpus.numbers.items[0])) {
		blocks = "whole CPUs: -a, -C and -G";
	} else if (level >= 0 && !exam->permissions.perfmon) {
		blocks = "recording the fields of tracepoints";
		needed = -1;
	}
	if (blocks)
		limit(exam, blocks, TEXT("sudo sysctl kernel.perf_event_paranoid=%d", needed));
}

static void check_capabilities(struct examination *exam)
{
	const struct permissions *held = &exam->permissions;
	char program[PATH_MAX] = "tacho";
	const char *names =
		TEXT("%s%s%s%s%s", held->admin ? " CAP_SYS_ADMIN" : "",
		     held->perfmon && !held->admin ? " CAP_PERFMON" : "",
		     held->ptrace ? " CAP_SYS_PTRACE" : "", held->syslog ? " CAP_SYSLOG" : "",
		     held->lock_memory ? " CAP_IPC_LOCK" : "");
	ssize_t length = readlink("/proc/self/exe", program, sizeof(program) - 1);

	if (length > 0)
		program[length] = '\0';
	exam->finding->found = names && *names ? names + 1 : "none";
	if (held->user_namespace) {
		exam->finding->found = "none that count: this is a user namespace";
		limit(exam, "other users' processes, uprobes and kprobes",
		      "run outside the namespace, or in a container that root started");
	} else if (!held->perfmon) {
		limit(exam, "other users' processes, uprobes and kprobes",
		      TEXT("run as root; CAP_PERFMON does for all but probes: sudo setcap "
			   "cap_perfmon+ep %s",
			   program));
	} else if (!held->ptrace) {
		limit(exam, "naming the code of other users' processes that are already running",
		      "run as root; in Docker or Podman add --cap-add SYS_PTRACE");
	}
}

static void check_seccomp(struct examination *exam)
{
	struct event_attr attr = dummy_attr();

	/* The kernel's own answer to an attr of an impossible size is E2BIG, or Debian's EACCES. */
	attr.size = 1;
	int answer = attr_try(&attr, 0, -1);
	if (!exam->permissions.seccomp) {
		exam->finding->found = "no filter";
	} else if (answer == E2BIG || (answer == EACCES && exam->permissions.paranoid > 2)) {
		exam->finding->found = "a filter, which lets perf_event_open through";
	} else {
		exam->finding->found = "a filter, which refuses perf_event_open";
		limit(exam, "every event", HINT_CONTAINER);
	}
}

static void check_tracefs(struct examination *exam)
{
	AUTO_OUTPUT struct output header = { 0 };
	AUTO_CLOSE int root = -1;
	const char *place = tracefs_mount_point();
	AUTO(error_free)
	struct error *error =
		tracefs_open(&root) ?: tracefs_read(root, &header, "events/header_page");

	if (error)
		limit_by_error(exam, error, "tracepoints");
	else if (place)
		exam->finding->found = TEXT("readable at %s", place);
	else
		exam->finding->found = "not mounted, but tacho may mount it for itself";
}

static bool kernel_addresses_show(void)
{
	char text[16 * KIB];

	file_read_line(text, sizeof(text), "/proc/kallsyms");
	for (char *rest = text; rest;) {
		if (strtoull(strsep(&rest, "\n"), NULL, 16))
			return true;
	}
	return false;
}

static void check_kptr_restrict(struct examination *exam)
{
	int64_t level = kernel_setting("kptr_restrict", 0);
	bool shown = kernel_addresses_show();

	exam->finding->found = TEXT("%" PRId64 "; /proc/kallsyms %s addresses", level,
				    shown ? "gives" : "gives no");
	if (shown)
		return;
	if (access("/proc/kallsyms", R_OK) < 0)
		limit(exam, "the names of kernel functions", "use a kernel with CONFIG_KALLSYMS");
	else
		limit(exam, "the names of kernel functions",
		      exam->permissions.syslog ?
			      "sudo sysctl kernel.kptr_restrict=1" :
			      "sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1");
}

/* A recording has two rings for each CPU. */
static bool rings_fit(const struct number_set *cpus, const struct ring_sizes *sizes)
{
	AUTO_VECTOR VECTOR(struct ring) rings = { 0 };
	bool fit = !error_discard(vector_extend(&rings, 2 * cpus->numbers.count));

	for (size_t i = 0; fit && i < rings.count; i++) {
		struct ring_request request = { cpus->numbers.items[i / 2], -1,
						i % 2 ? sizes->sideband : sizes->samples };

		fit = !dummy_ring_open(&rings.items[i], &request);
	}
	vector_each(ring, &rings)
		dummy_ring_close(ring);
	return fit;
}

static const char *limit_text(struct examination *exam, rlim_t value, rlim_t unit, const char *name)
{
	return value == RLIM_INFINITY ? "unlimited" :
					TEXT("%" PRIu64 "%s", (uint64_t)(value / unit), name);
}

static void check_locked_memory(struct examination *exam)
{
	struct rlimit locked = { 0 };
	struct ring_sizes sizes = { LARGE_RING, SIDEBAND_RING_USUAL, SIDEBAND_RING_USUAL,
				    RING_ENOUGH_FOR_STACKS };
	bool any = true;

	getrlimit(RLIMIT_MEMLOCK, &locked);
	const char *limits = TEXT("ulimit -l is %s, perf_event_mlock_kb is %" PRId64,
				  limit_text(exam, locked.rlim_cur, KIB, " KiB") ?: "",
				  kernel_setting("perf_event_mlock_kb", 0));
	exam->finding->found = limits;
	if (exam->no_access || !limits)
		return;
	while (any && !rings_fit(&exam->cpus, &sizes))
		any = ring_sizes_shrink(&sizes);
	exam->finding->found = any ? TEXT("%s: rings of %zu KiB fit", limits, sizes.samples / KIB) :
				     TEXT("%s: no ring fits", limits);
	if (sizes.samples <= RING_ENOUGH_FOR_STACKS)
		limit(exam, "large rings, so a busy recording with stacks may lose samples",
		      TEXT("sudo sysctl kernel.perf_event_mlock_kb=%d", 2 * LARGE_RING / KIB));
}

static void check_fds(struct examination *exam)
{
	struct rlimit files = { 0 };
	uint64_t each_thread = 2 * exam->cpus.numbers.count;

	getrlimit(RLIMIT_NOFILE, &files);
	exam->finding->found =
		TEXT("the hard limit is %s", limit_text(exam, files.rlim_max, 1, "") ?: "");
	if (files.rlim_max / each_thread < 1000)
		limit(exam,
		      TEXT("recording a process of more than about %" PRIu64 " threads",
			   (uint64_t)files.rlim_max / each_thread),
		      "raise 'nofile' in /etc/security/limits.conf, or as root: ulimit -n 1048576");
}

static void check_tables(struct examination *exam)
{
	static const char blocks[] = "the vendor's own event names and metrics";
	AUTO(catalogue_free) struct catalogue *catalogue = NULL;
	struct tables *tables = NULL;
	AUTO(error_free)
	struct error *error =
		catalogue_new(&(struct catalogue_options){ .tables = exam->tables }, &catalogue) ?:
			catalogue_tables(catalogue, &tables);

	if (error) {
		limit_by_error(exam, error, blocks);
	} else if (tables->files.list.count) {
		exam->finding->found = TEXT("%s has those of %s", tables->folder, tables->cpuid);
	} else {
		exam->finding->found =
			tables->folder ? TEXT("%s has none for %s", tables->folder, tables->cpuid) :
					 "none";
		limit(exam, blocks,
		      "for Intel: git clone https://github.com/intel/perfmon "
		      "~/.local/share/tacho/tables; "
		      "for any vendor, set TACHO_EVENT_TABLES to tools/perf/pmu-events/arch of "
		      "Linux's source");
	}
}

/* Yama restricts process_vm_readv() as it does ptrace(). */
static void check_process_memory(struct examination *exam)
{
	enum { OWN_PROCESSES, DESCENDANTS, WITH_CAPABILITY, NOBODY };
	static const char blocked[] =
		"stacks deeper than 64 KiB, and the frames of Python, Java and "
		"JavaScript";
	int64_t scope = kernel_setting("yama/ptrace_scope", OWN_PROCESSES);

	if (scope >= NOBODY) {
		exam->finding->found = "none may be read: kernel.yama.ptrace_scope is 3";
		limit(exam, blocked, "boot with kernel.yama.ptrace_scope at 2 or lower");
	} else if (exam->permissions.ptrace) {
		exam->finding->found = "any may be read";
	} else if (scope == OWN_PROCESSES) {
		exam->finding->found =
			"this user's may be read, unless they are setuid or not dumpable; "
			"the rest need root or CAP_SYS_PTRACE";
	} else {
		exam->finding->found = scope == DESCENDANTS ?
					       "only a launched command's may be read" :
					       "none may be read without CAP_SYS_PTRACE";
		limit(exam, blocked, "sudo sysctl kernel.yama.ptrace_scope=0");
	}
}

static const struct check {
	const char *subject;
	void (*run)(struct examination *exam);
} checks[] = {
	{ "perf events", check_access },
	{ "hardware PMU", check_pmu },
	{ "perf_event_paranoid", check_paranoid },
	{ "capabilities", check_capabilities },
	{ "seccomp", check_seccomp },
	{ "tracefs", check_tracefs },
	{ "kptr_restrict", check_kptr_restrict },
	{ "process memory", check_process_memory },
	{ "locked memory", check_locked_memory },
	{ "descriptors", check_fds },
	{ "event tables", check_tables },
};

struct error *checkup_run(struct checkup *checkup, const char *tables)
{
	AUTO(error_free) struct error *no_access = diagnosis_of_access();
	AUTO_NUMBER_SET struct number_set cpus = { 0 };

	TRY(topology_online_cpus(&cpus));
	struct examination exam = { &checkup->arena, tables, permissions_read(), no_access, cpus };
	for (const struct check *check = checks; check < checks + COUNT_OF(checks); check++) {
		TRY(vector_push(&checkup->findings, (struct finding){ .subject = check->subject }));
		exam.finding = vector_last(&checkup->findings);
		check->run(&exam);
		TRY_ALLOCATE(exam.finding->found);
	}
	return NULL;
}

void checkup_free(struct checkup *checkup)
{
	vector_free(&checkup->findings);
	arena_free(&checkup->arena);
}
