#include <sys/mman.h>
#include <sys/stat.h>

#include "base/text.h"
#include "capture/sample/id_remap.h"
#include "kernel/proc.h"
#include "live/synthesize.h"
#include "session/object_mapping.h"
#include "wire/encode.h"

struct process_walk {
	const struct synthesis *synthesis;
	struct early_pin *early_pin;
	int pid;
	uint64_t address; /* when only one mapping is wanted */
};

struct sample_id synthesis_sample_id(const struct synthesis *synthesis, int32_t pid, int32_t tid)
{
	return (struct sample_id){
		.pid = pid, .tid = tid, .time = synthesis->time, .id = event_stored_id(0)
	};
}

void synthesize_thread(const struct synthesis *synthesis, int32_t pid, int32_t parent_pid,
		       int32_t tid, const char *name)
{
	struct sample_id sample_id = synthesis_sample_id(synthesis, pid, tid);
	int32_t parent = tid == pid ? parent_pid : pid;
	struct task_record fork = { pid, parent, tid, parent, synthesis->time };
	struct comm_record comm = { .pid = pid, .tid = tid, .name = name };

	task_record_encode(&fork, PERF_RECORD_FORK,
			   PERF_RECORD_MISC_USER | PERF_RECORD_MISC_FORK_EXEC, synthesis->attr,
			   &sample_id, synthesis->output);
	comm_record_encode(&comm, synthesis->attr, &sample_id, synthesis->output);
}

static void namespaces_synthesize(const struct synthesis *synthesis, int pid, int tid)
{
	/* In the order of the record. */
	static const char *const kinds[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	struct sample_id sample_id = synthesis_sample_id(synthesis, pid, tid);
	struct output *output = synthesis->output;
	size_t start = record_begin(PERF_RECORD_NAMESPACES, 0, output);

	output_u32(output, (uint32_t)pid);
	output_u32(output, (uint32_t)tid);
	output_u64(output, COUNT_OF(kinds));
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		AUTO_FREE char *path = text_format("/proc/%d/ns/%s", tid, kinds[i]);
		struct stat status;
		bool found = path && stat(path, &status) == 0;

		output_u64(output, found ? status.st_dev : 0);
		output_u64(output, found ? status.st_ino : 0);
	}
	sample_id_encode(&sample_id, synthesis->attr, output);
	record_end(start, output);
}

static struct error *threads_synthesize(const struct synthesis *synthesis, int pid,
					const struct task_status *process)
{
	AUTO_NUMBER_SET struct number_set tids = { 0 };

	/* The main thread comes first, whatever its number, and even if it has exited. */
	synthesize_thread(synthesis, pid, process->parent_pid, pid, process->comm);
	TRY(proc_threads(pid, &tids));
	vector_each(tid, &tids.numbers) {
		char name[COMM_SIZE];

		if (*tid != pid && proc_comm(*tid, name))
			synthesize_thread(synthesis, pid, pid, *tid, name);
		if (synthesis->attr->namespaces)
			namespaces_synthesize(synthesis, pid, *tid);
	}
	return NULL;
}

/* The object set opens each file once, and makes sure that it is the one that is mapped. */
static struct error *mapping_identify(struct mmap_record *mmap, struct object_set *objects)
{
	struct object_mapping mapping = object_mapping_of(mmap, 0);
	struct object *object;

	if (!objects || mmap->path[0] != '/' || mmap->path[1] == '/')
		return NULL;
	mapping.is_probe = true;
	TRY(object_set_find(objects, &mapping, &object));
	mmap->build_id = object_build_id(object);
	return NULL;
}

static struct error *mapping_synthesize(void *context, const struct mmap_record *found)
{
	const struct process_walk *walk = context;
	const struct synthesis *synthesis = walk->synthesis;
	struct sample_id sample_id = synthesis_sample_id(synthesis, walk->pid, walk->pid);
	bool is_code = found->protection & PROT_EXEC;
	struct mmap_record mmap = *found;

	if (!is_code && !(synthesis->attr->mmap_data && found->protection & PROT_READ))
		return NULL;
	mmap.pid = mmap.tid = walk->pid;
	if (is_code && synthesis->attr->build_id)
		TRY(mapping_identify(&mmap, walk->early_pin->objects));
	mmap2_record_encode(&mmap, PERF_RECORD_MISC_USER, synthesis->attr, &sample_id,
			    synthesis->output);
	return NULL;
}

static struct error *mapping_synthesize_if_wanted(void *context, const struct mmap_record *found)
{
	const struct process_walk *walk = context;
	struct sample_id sample_id = synthesis_sample_id(walk->synthesis, walk->pid, walk->pid);

	if ((found->protection & PROT_EXEC) && walk->address - found->start < found->size)
		mmap2_record_encode(found, PERF_RECORD_MISC_USER, walk->synthesis->attr, &sample_id,
				    walk->synthesis->output);
	return NULL;
}

void synthesize_mapping(const struct synthesis *synthesis, int32_t pid, uint64_t address)
{
	struct process_walk walk = { .synthesis = synthesis, .pid = pid, .address = address };

	error_discard(proc_each_mapping(pid, mapping_synthesize_if_wanted, &walk));
}

void synthesize_code(const struct synthesis *synthesis, int32_t pid, struct early_pin *early_pin)
{
	struct process_walk walk = { .synthesis = synthesis, .early_pin = early_pin, .pid = pid };
	struct sample_id sample_id = synthesis_sample_id(synthesis, pid, pid);
	char name[COMM_SIZE];

	if (!proc_comm(pid, name))
		return;
	comm_record_encode(&(struct comm_record){ .pid = pid, .tid = pid, .name = name },
			   synthesis->attr, &sample_id, synthesis->output);
	error_discard(proc_each_mapping(pid, mapping_synthesize, &walk));
}

/* Counts the process in `hidden` if this user may not read its mappings. */
static struct error *process_synthesize(struct process_walk *walk, bool is_held, size_t *hidden)
{
	struct task_status status;

	if (!proc_status(walk->pid, &status))
		return NULL;
	TRY(threads_synthesize(walk->synthesis, walk->pid, &status));
	if (is_held || status.in_kernel)
		return NULL;
	TRY(early_pin_add_process(walk->early_pin, walk->pid));
	if (walk->synthesis->left_out & SYNTHESIS_MAPPINGS)
		return NULL;
	struct error *error = proc_each_mapping(walk->pid, mapping_synthesize, walk);
	if (!error || error->kind != ERROR_PERMISSION)
		return error;
	error_free(error);
	++*hidden;
	return NULL;
}

struct error *synthesize_tasks(const struct synthesis *synthesis, const struct target *target,
			       struct early_pin *early_pin)
{
	AUTO_NUMBER_SET struct number_set pids = { 0 };
	struct process_walk walk = { .synthesis = synthesis, .early_pin = early_pin };
	size_t hidden = 0;

	if (synthesis->left_out & SYNTHESIS_TASKS)
		return NULL;
	TRY(target_processes(target, &pids));
	vector_each(pid, &pids.numbers) {
		walk.pid = *pid;
		TRY(process_synthesize(&walk, target->kind == TARGET_COMMAND, &hidden));
	}
	if (hidden)
		notes_add(synthesis->notes, "record as root, or with CAP_SYS_PTRACE",
			  "this user may not read the mappings of %zu processes, so their code has "
			  "no names",
			  hidden);
	return NULL;
}
