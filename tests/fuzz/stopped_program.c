#include "stopped_program.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <tacho/tacho.h>
#include <unistd.h>

/* Enough for a JIT to have compiled the program. */
enum { SAMPLES_PASSED = 400, MIN_FRAMES = 3, MAX_PROGRAMS = 32 };

/* The link puts the second in place of watch_walk(), on the readers' threads. */
void __real_watch_walk(struct watch *watch, struct watch_walker *walker,
		       const struct sample *sample, struct walk_memory *memory,
		       struct output *chain);
void __wrap_watch_walk(struct watch *watch, struct watch_walker *walker,
		       const struct sample *sample, struct walk_memory *memory,
		       struct output *chain);

static struct stopped_program *wanted;
static _Atomic int samples_left;
static struct tacho_sampler *samplers[MAX_PROGRAMS];
static size_t sampler_count;

static size_t language_frames(const struct output *chain)
{
	const struct prompt_chain *walked = (const struct prompt_chain *)chain->data;
	size_t count = 0;

	for (size_t i = 0; chain->size && i < walked->length; i++)
		count += language_of_address(walked->words[i]) != LANGUAGE_COUNT;
	return count;
}

/* The thread is waiting for this reader, so the signal stops it just where it was sampled. */
void __wrap_watch_walk(struct watch *watch, struct watch_walker *walker,
		       const struct sample *sample, struct walk_memory *memory,
		       struct output *chain)
{
	__real_watch_walk(watch, walker, sample, memory, chain);
	if (language_frames(chain) < MIN_FRAMES || --samples_left != 0)
		return;
	wanted->watch = watch;
	wanted->sample = (struct sample){
		sample->sample_id,
		.user_registers = { sample->user_registers.abi, sample->user_registers.mask,
				    wanted->registers },
		.stack = { wanted->stack, MIN(sample->stack.size, sizeof(wanted->stack)) },
	};
	memcpy(wanted->registers, sample->user_registers.values,
	       sizeof(uint64_t) * (size_t)__builtin_popcountll(sample->user_registers.mask));
	memcpy(wanted->stack, sample->stack.data, wanted->sample.stack.size);
	tgkill(sample->sample_id.pid, sample->sample_id.tid, SIGSTOP);
}

bool program_read(const struct stopped_program *program, uint64_t address, void *into, size_t size)
{
	return process_vm_readv(program->sample.sample_id.pid, &(struct iovec){ into, size }, 1,
				&(struct iovec){ (void *)address, size }, 1, 0) == (ssize_t)size;
}

size_t program_walk(const struct stopped_program *program, struct walk_memory *memory)
{
	struct watch_walker *walker = watch_walker_new();
	AUTO_OUTPUT struct output chain = { 0 };

	if (!walker)
		abort();
	__real_watch_walk(program->watch, walker, &program->sample, memory, &chain);
	watch_walker_free(walker);
	return language_frames(&chain);
}

static bool wanted_read(UNUSED struct walk_memory *memory, uint64_t address, void *into,
			size_t size)
{
	return program_read(wanted, address, into, size);
}

static void samples_drop(struct tacho_sampler *sampler)
{
	const struct tacho_sample *sample;

	poll(&(struct pollfd){ tacho_sampler_descriptor(sampler), POLLIN }, 1, 100);
	do {
		if (tacho_samples_next(tacho_sampler_samples(sampler), &sample))
			abort();
	} while (sample);
}

bool program_stop(const char *command, struct stopped_program *program)
{
	pid_t pid = sampler_count < MAX_PROGRAMS ? fork() : -1;
	int status = 0;

	if (pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		raise(SIGSTOP);
		execl("/bin/sh", "sh", "-c", command, NULL);
		_exit(127);
	}

	struct tacho_sampler_options options = { sizeof(options), TACHO_PROCESS, pid,
						 .flags = TACHO_STACKS };
	struct tacho_sampler **sampler = &samplers[sampler_count++];

	wanted = program;
	samples_left = SAMPLES_PASSED;
	if (pid < 0 || waitpid(pid, &status, WUNTRACED) < 0 ||
	    tacho_sampler_open("cpu-clock:u", &options, sampler))
		abort();
	/* A reader that was late has stopped the thread at some other moment. */
	do {
		kill(pid, SIGCONT);
		while (waitpid(pid, &status, WUNTRACED | WNOHANG) == 0)
			samples_drop(*sampler);
		samples_left = 1;
	} while (WIFSTOPPED(status) &&
		 program_walk(program, &(struct walk_memory){ wanted_read }) < MIN_FRAMES);
	samples_left = 0;
	return WIFSTOPPED(status);
}
