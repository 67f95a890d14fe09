#include "capture/sample/sampling_parse.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>
#include <time.h>

#include "base/output.h"
#include "base/text.h"
#include "wire/arch.h"
#include "wire/attr.h"

static const struct word call_graph_modes[] = {
	{ "unwind", CALL_GRAPH_UNWIND }, { "fp", CALL_GRAPH_FP },   { "dwarf", CALL_GRAPH_DWARF },
	{ "lbr", CALL_GRAPH_LBR },	 { "no", CALL_GRAPH_NONE }, { 0 },
};

/* The newer bits are numbers, since the system's headers may lack their names. */
static const struct word branch_words[] = {
	{ "any", PERF_SAMPLE_BRANCH_ANY },
	{ "call", PERF_SAMPLE_BRANCH_CALL },
	{ "any_call", PERF_SAMPLE_BRANCH_ANY_CALL },
	{ "any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN },
	{ "ind_call", PERF_SAMPLE_BRANCH_IND_CALL },
	{ "ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP },
	{ "cond", PERF_SAMPLE_BRANCH_COND },
	{ "stack", PERF_SAMPLE_BRANCH_CALL_STACK },
	{ "u", PERF_SAMPLE_BRANCH_USER },
	{ "k", PERF_SAMPLE_BRANCH_KERNEL },
	{ "hv", PERF_SAMPLE_BRANCH_HV },
	{ "in_tx", PERF_SAMPLE_BRANCH_IN_TX },
	{ "no_tx", PERF_SAMPLE_BRANCH_NO_TX },
	{ "abort_tx", PERF_SAMPLE_BRANCH_ABORT_TX },
	{ "no_flags", PERF_SAMPLE_BRANCH_NO_FLAGS },
	{ "no_cycles", PERF_SAMPLE_BRANCH_NO_CYCLES },
	{ "save_type", PERF_SAMPLE_BRANCH_TYPE_SAVE },
	{ "hw_index", 1 << 17 },
	{ "priv", 1 << 18 },
	{ "counter", 1 << 19 },
	{ 0 },
};

static const struct word clock_words[] = {
	{ "monotonic", CLOCK_MONOTONIC },
	{ "mono", CLOCK_MONOTONIC },
	{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
	{ "raw", CLOCK_MONOTONIC_RAW },
	{ "boottime", CLOCK_BOOTTIME },
	{ "boot", CLOCK_BOOTTIME },
	{ "realtime", CLOCK_REALTIME },
	{ "real", CLOCK_REALTIME },
	{ "tai", CLOCK_TAI },
	{ 0 },
};

static struct error *word_find(const struct word *words, const char *what, const char *text,
			       size_t length, uint64_t *value)
{
	AUTO_OUTPUT struct output choices = { 0 };

	for (const struct word *word = words; word->name; word++) {
		if (strlen(word->name) == length && strncasecmp(word->name, text, length) == 0) {
			*value = word->value;
			return NULL;
		}
		output_format(&choices, "%s%s", choices.size ? ", " : "", word->name);
	}
	return error_hint(error_new(ERROR_USAGE, "'%.*s' is not a %s", (int)length, text, what),
			  "the choices are %s", output_string(&choices));
}

static bool words_have(const struct word *words, uint64_t value)
{
	while (words->name && words->value != value)
		words++;
	return words->name;
}

struct error *word_bits_parse(const struct word *words, const char *what, const char *text,
			      uint64_t *bits)
{
	*bits = 0;
	do {
		size_t length = strcspn(text, ",");
		uint64_t value = 0;

		TRY(word_find(words, what, text, length, &value));
		*bits |= value;
		text += length;
	} while (*text++);
	return NULL;
}

struct error *stack_size_check(uint64_t wanted, uint32_t *size)
{
	if (!wanted || wanted > SAMPLING_STACK_MAX)
		return error_new(ERROR_USAGE,
				 "a copy of the stack has from 1 to %d bytes, not %" PRIu64,
				 SAMPLING_STACK_MAX, wanted);
	*size = (uint32_t)ALIGN_UP(wanted, sizeof(uint64_t));
	return NULL;
}

/* A sample is always stored with its whole chain, so "defer" has nothing to change. */
static struct error *frames_parse(const char *text, struct call_graph *call_graph)
{
	do {
		size_t length = strcspn(text, ",");
		AUTO_FREE char *word = strndup(text, length);
		uint64_t frames;

		TRY_ALLOCATE(word);
		if (text_to_u64(word, &frames) && frames <= UINT16_MAX)
			call_graph->max_stack = (uint16_t)frames;
		else if (!text_equal(word, "defer"))
			return error_new(ERROR_USAGE, "'%s' is not a number of frames", word);
		text += length;
	} while (*text++);
	return NULL;
}

static struct error *call_graph_parse_limit(const char *text, struct call_graph *call_graph)
{
	enum call_graph_mode mode = call_graph->mode;
	uint64_t limit;

	if (mode == CALL_GRAPH_FP)
		return frames_parse(text, call_graph);
	if (mode != CALL_GRAPH_UNWIND && mode != CALL_GRAPH_DWARF)
		return error_new(ERROR_USAGE, "this call graph mode takes no ',%s'", text);
	if (!text_to_size(text, &limit))
		return error_new(ERROR_USAGE, "'%s' is not a size for the copy of the stack", text);
	return stack_size_check(limit, &call_graph->stack_size);
}

struct error *call_graph_parse(const char *text, struct call_graph *call_graph)
{
	size_t length = strcspn(text, ",");
	uint64_t mode = CALL_GRAPH_NONE;

	TRY(word_find(call_graph_modes, "call graph mode", text, length, &mode));
	*call_graph = (struct call_graph){ .mode = (enum call_graph_mode)mode };
	return text[length] ? call_graph_parse_limit(text + length + 1, call_graph) : NULL;
}

struct error *branch_filter_parse(const char *text, uint64_t *branches)
{
	TRY(word_bits_parse(branch_words, "branch filter", text, branches));
	if (!(*branches & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL))
		*branches |= PERF_SAMPLE_BRANCH_ANY;
	return NULL;
}

struct error *registers_parse(const char *text, uint64_t *mask)
{
	struct word words[64 + 1] = { 0 };
	size_t count = 0;

	*mask = arch_unwind_registers(ARCH_HOST);
	for (unsigned index = 0; index < 64; index++) {
		const char *name = arch_register_name(ARCH_HOST, index);

		if (name && *mask >> index & 1)
			words[count++] = (struct word){ name, UINT64_C(1) << index };
	}
	return text ? word_bits_parse(words, "register", text, mask) : NULL;
}

struct error *sampling_clock_parse(const char *text, struct sampling_clock *clock)
{
	static const char prefix[] = "CLOCK_";
	uint64_t id = 0;

	if (strncasecmp(text, prefix, strlen(prefix)) == 0)
		text += strlen(prefix);
	if (!text_to_u64(text, &id) || !words_have(clock_words, id))
		TRY(word_find(clock_words, "clock", text, strlen(text), &id));
	*clock = (struct sampling_clock){ .chosen = true, .id = (int32_t)id };
	return NULL;
}

struct error *frequency_parse(const char *text, uint64_t *frequency)
{
	if (text_equal(text, "max"))
		*frequency = SAMPLING_FREQUENCY_MAX;
	else if (!text_to_u64(text, frequency) || !*frequency || *frequency > INT64_MAX)
		return error_new(ERROR_USAGE, "a frequency is a number above 0, or max, not '%s'",
				 text);
	return NULL;
}

struct error *ring_size_parse(const char *text, size_t *size)
{
	size_t page = (size_t)getpagesize();
	bool in_pages = *text && isdigit((unsigned char)text[strlen(text) - 1]);
	uint64_t unit = in_pages ? page : 1, wanted;

	if (strchr(text, ','))
		return error_hint(
			error_new(ERROR_USAGE, "'%s' sizes an AUX area too", text),
			"only 'tacho record' takes a hardware trace: leave out the second size");
	if (!text_to_size(text, &wanted) || !wanted || wanted > LARGEST_RING / unit)
		return error_new(ERROR_USAGE,
				 "a ring is a number of pages, or a size up to 4G, not '%s'", text);
	for (*size = page; *size < wanted * unit;)
		*size *= 2;
	return NULL;
}
