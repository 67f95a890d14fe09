#include "kernel/bpf.h"

#include <linux/bpf.h>
#include <stdio.h>
#include <sys/syscall.h>

/* The verifier's limit on the functions of one program. */
enum { MAX_FUNCTIONS = 256 };

struct loaded_program {
	struct bpf_prog_info info;
	uint64_t starts[MAX_FUNCTIONS];
	uint32_t sizes[MAX_FUNCTIONS];
	uint8_t tags[MAX_FUNCTIONS][BPF_TAG_SIZE];
};

/* The kernel wants zeros in all of the union that a command does not use. */
static union bpf_attr request_empty(void)
{
	union bpf_attr request;

	memset(&request, 0, sizeof(request));
	return request;
}

static int bpf(int command, union bpf_attr *request)
{
	return (int)syscall(SYS_bpf, command, request, sizeof(*request));
}

static bool program_next(uint32_t *id)
{
	union bpf_attr request = request_empty();

	request.start_id = *id;
	if (bpf(BPF_PROG_GET_NEXT_ID, &request) != 0)
		return false;
	*id = request.next_id;
	return true;
}

static bool program_read(uint32_t id, struct loaded_program *program)
{
	union bpf_attr opening = request_empty(), reading = request_empty();

	opening.prog_id = id;
	AUTO_CLOSE int fd = bpf(BPF_PROG_GET_FD_BY_ID, &opening);
	memset(program, 0, sizeof(*program));
	program->info.nr_jited_ksyms = program->info.nr_jited_func_lens = MAX_FUNCTIONS;
	program->info.nr_prog_tags = MAX_FUNCTIONS;
	program->info.jited_ksyms = (uintptr_t)program->starts;
	program->info.jited_func_lens = (uintptr_t)program->sizes;
	program->info.prog_tags = (uintptr_t)program->tags;
	reading.info.bpf_fd = (uint32_t)fd;
	reading.info.info_len = sizeof(program->info);
	reading.info.info = (uintptr_t)&program->info;
	return fd >= 0 && bpf(BPF_OBJ_GET_INFO_BY_FD, &reading) == 0;
}

/* Only the program's first function has its name; the tag tells the others apart. */
static void function_name(const struct loaded_program *program, uint32_t index, char *name,
			  size_t size)
{
	const char *own = index == 0 ? program->info.name : "";
	uint64_t tag;

	memcpy(&tag, program->tags[index], sizeof(tag));
	snprintf(name, size, "bpf_prog_%016llx%s%.*s", (unsigned long long)__builtin_bswap64(tag),
		 *own ? "_" : "", (int)sizeof(program->info.name), own);
}

void bpf_each_function(void (*visit)(void *context, const struct ksymbol_record *code),
		       void *context)
{
	struct loaded_program program;
	char name[64];

	for (uint32_t id = 0; program_next(&id);) {
		if (!program_read(id, &program))
			continue;
		for (uint32_t i = 0; i < MAX_FUNCTIONS && program.starts[i]; i++) {
			function_name(&program, i, name, sizeof(name));
			visit(context,
			      &(struct ksymbol_record){ .start = program.starts[i],
							.size = program.sizes[i],
							.kind = PERF_RECORD_KSYMBOL_TYPE_BPF,
							.name = name });
		}
	}
}
