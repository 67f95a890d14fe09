/*
 * Random bytes would never pass for a virtual machine. So real programs are stopped at a sample,
 * and the input is damage to the words that a reading of one uses. FUZZ_PROGRAMS replaces the
 * programs: a shell command on each line.
 */
#include <stdio.h>

#include "fuzz.h"
#include "stopped_program.h"

enum { MAX_PROGRAMS = 16, MAX_PLACES = 1 << 16, MAX_PATCHES = 32, STACK_WORDS = 256 };

static const char usual_programs[] = "exec /usr/bin/python3 " CASES "/split.py 1000\n"
				     "exec java " CASES "/java/Split.java 1000\n"
				     "exec node " CASES "/split.js 1000";

struct subject {
	struct stopped_program program;
	struct walk_memory memory;
	/* The words that an undamaged reading uses. The stack's are patched in its copy. */
	uint64_t places[MAX_PLACES];
	size_t place_count;
	bool is_learning;
	struct patch {
		uint64_t address, value;
	} patches[MAX_PATCHES];
	size_t patch_count;
};

/* Eight bytes of the input. */
struct damage {
	uint16_t place;
	uint8_t kind, shift;
	int32_t operand;
};

static struct subject subjects[MAX_PROGRAMS];
static size_t subject_count;

static bool patched_read(struct walk_memory *memory, uint64_t address, void *into, size_t size)
{
	struct subject *subject = CONTAINER_OF(memory, struct subject, memory);

	if (!program_read(&subject->program, address, into, size))
		return false;
	for (uint64_t word = address & ~UINT64_C(7);
	     subject->is_learning && word < address + MIN(size, 256) &&
	     subject->place_count < MAX_PLACES;
	     word += sizeof(word))
		subject->places[subject->place_count++] = word;
	for (size_t i = 0; i < subject->patch_count; i++) {
		for (size_t byte = 0; byte < sizeof(uint64_t); byte++) {
			uint64_t at = subject->patches[i].address + byte - address;

			if (at < size)
				((uint8_t *)into)[at] =
					(uint8_t)(subject->patches[i].value >> 8 * byte);
		}
	}
	return true;
}

static void subjects_start(void)
{
	AUTO_FREE char *commands = strdup(getenv("FUZZ_PROGRAMS") ?: usual_programs);

	for (char *rest = commands, *command;
	     subject_count < MAX_PROGRAMS && (command = strsep(&rest, "\n"));) {
		struct subject *subject = &subjects[subject_count];

		if (!program_stop(command, &subject->program)) {
			fprintf(stderr, "no frames from: %s\n", command);
			continue;
		}
		subject->memory.read = patched_read;
		subject->is_learning = true;
		size_t frames = program_walk(&subject->program, &subject->memory);
		subject->is_learning = false;
		fprintf(stderr, "%zu frames, from %zu words: %s\n", frames, subject->place_count,
			command);
		subject_count++;
	}
	if (!subject_count)
		abort();
}

/* Pointers to the other words that are read make cycles, and objects of the wrong type. */
static uint64_t damaged_value(struct subject *subject, struct damage damage, uint64_t value)
{
	uint64_t other = subject->places[(uint32_t)damage.operand % subject->place_count];
	uint64_t operand = (uint64_t)(int64_t)damage.operand << damage.shift % 64;

	switch (damage.kind % 5) {
	case 0:
		return operand;
	case 1:
		return value ^ UINT64_C(1) << damage.shift % 64;
	case 2:
		return value + (uint64_t)(int8_t)damage.operand;
	case 3:
		return other + damage.shift % 2;
	default:
		program_read(&subject->program, other, &value, sizeof(value));
		return value;
	}
}

static void damage_apply(struct subject *subject, struct damage damage)
{
	enum { TO_STACK = 0xc0, TO_REGISTER = 0xf0 };
	struct stopped_program *program = &subject->program;
	uint8_t *copy = damage.kind >= TO_REGISTER ?
				(uint8_t *)&program->registers[damage.place % REGISTER_COUNT] :
			damage.kind >= TO_STACK ?
				program->stack + damage.place % STACK_WORDS * sizeof(uint64_t) :
				NULL;
	uint64_t address = subject->places[damage.place % subject->place_count], value = 0;

	if (copy)
		memcpy(&value, copy, sizeof(value));
	else
		program_read(program, address, &value, sizeof(value));
	value = damaged_value(subject, damage, value);
	if (copy)
		memcpy(copy, &value, sizeof(value));
	else
		subject->patches[subject->patch_count++] = (struct patch){ address, value };
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct stopped_program undamaged;
	struct damage damage;

	if (!subject_count)
		subjects_start();
	if (!size)
		return 0;

	struct subject *subject = &subjects[data[0] % subject_count];

	undamaged = subject->program;
	subject->patch_count = 0;
	for (size_t i = 0; i < MIN((size - 1) / sizeof(damage), MAX_PATCHES); i++) {
		memcpy(&damage, data + 1 + i * sizeof(damage), sizeof(damage));
		damage_apply(subject, damage);
	}
	if (program_walk(&subject->program, &subject->memory) > CHAIN_MAX_USER_FRAMES)
		abort();
	subject->program = undamaged;
	return 0;
}
