#include "session/callchain.h"

#include "session/callers.h"
#include "session/code_view.h"

/* What the kernel's sysctl allows unless it was raised, and the deepest that hardware records
 * calls. */
enum { KERNEL_MAX_FRAMES = 127, HARDWARE_MAX_FRAMES = 32 };

struct reading {
	struct callchain_reader *reader;
	const struct sample_context *context;
	const struct event_attr *attr;
	const struct sample *sample;
	struct frame *next; /* there is room for all that the sample can give */
	struct frame *user; /* the first that chain_add() gave in user space, or NULL */
	bool has_gap; /* a cut mark stands for skipped callers, and outer frames follow it */
	const struct prompt_chain *prompt; /* or NULL */
	bool failed;
	struct chain_locator
		locator; /* while it is set, chain_add() leaves the user's frames to it */
};

/* What a frame has until it is located, by whether it is a return address. */
static const struct location unlocated[] = { { .is_return = false }, { .is_return = true } };

/* Guests and hypervisors have no mappings. Lineage 0 is no space's. */
static const struct address_space nowhere = { .lineage = 0, .version = 0 };

/* With `needs_object`, NULL for an address in no code: each would take memory for good. */
static inline struct location_state *state_locate(struct callchain_reader *reader,
						  const struct address_space *space,
						  uint64_t address, bool is_return,
						  bool needs_object, bool *failed)
{
	struct location_state *state = space->root ?
					       address_cache_find(&reader->address_cache, space,
								  address, is_return, failed) :
					       NULL;

	if (LIKELY(state))
		return state;
	struct dso_state *dso = dso_set_unmapped(reader->dsos, address);

	if (needs_object && !dso->dso.object)
		return NULL;
	state = dso_locate(dso, address, is_return);
	*failed |= !state;
	return state;
}

static const struct location *locate(struct callchain_reader *reader,
				     const struct address_space *space, uint64_t address,
				     bool is_return, bool *failed)
{
	struct location_state *state =
		state_locate(reader, space, address, is_return, false, failed);

	return state ? &state->location : NULL;
}

const struct location *callchain_reader_locate(struct callchain_reader *reader,
					       const struct address_space *space, uint64_t address,
					       bool is_return)
{
	bool failed = false;
	const struct location *location = locate(reader, space, address, is_return, &failed);

	return failed ? NULL : location;
}

static void frame_add(struct reading *reading, const struct address_space *space, uint64_t address,
		      bool is_return)
{
	*reading->next++ = (struct frame){
		locate(reading->reader, space, address, is_return, &reading->failed), address
	};
}

static const struct address_space *space_of_mode(const struct sample_context *context,
						 uint16_t misc)
{
	uint16_t mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (mode == PERF_RECORD_MISC_KERNEL)
		return &context->kernel;
	return mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN ?
		       &context->user :
		       &nowhere;
}

static const struct address_space *space_of_context(const struct sample_context *context,
						    uint64_t marker)
{
	if (marker == (uint64_t)PERF_CONTEXT_KERNEL)
		return &context->kernel;
	return marker == (uint64_t)PERF_CONTEXT_USER ? &context->user : &nowhere;
}

/* Marks that callers are missing before the frame `at`, which may be the next. */
static void gap_insert(struct reading *reading, struct frame *at)
{
	memmove(at + 1, at, (size_t)(reading->next++ - at) * sizeof(*at));
	*at = (struct frame){
		&reading->reader->dsos->cut_marks[STACK_CUT_NO_FRAME_POINTER].location
	};
	reading->has_gap = true;
}

/* Adds the first `length` words of the sample's chain, and says how the chain ends there. */
static enum stack_end chain_add(struct reading *reading, size_t length)
{
	const struct address_space *space = space_of_mode(reading->context, reading->sample->misc);
	const struct frame *first = reading->next;
	const uint64_t *chain = reading->sample->chain;
	uint32_t max = reading->attr->sample_max_stack ? reading->attr->sample_max_stack :
							 KERNEL_MAX_FRAMES;
	size_t markers = 0;
	bool is_return = false;

	for (size_t i = 0; i < length; i++) {
		if (LIKELY(chain[i] < (uint64_t)PERF_CONTEXT_MAX)) {
			if (!reading->user && space == &reading->context->user)
				reading->user = reading->next;
			if (UNLIKELY(markers == STACK_CUT_NO_FRAME_POINTER + 1)) {
				gap_insert(reading, reading->next);
				is_return = true;
			}
			if (reading->locator.locate && space == &reading->context->user)
				*reading->next++ =
					(struct frame){ &unlocated[is_return], chain[i] };
			else
				frame_add(reading, space, chain[i], is_return);
			is_return = true;
			markers = 0;
		} else if (chain[i] == CHAIN_CONTEXT_DEFERRED) {
			return STACK_CUT_NO_REGISTERS;
		} else {
			space = space_of_context(reading->context, chain[i]);
			is_return = false;
			markers += chain[i] == (uint64_t)PERF_CONTEXT_USER;
		}
	}
	if (markers > 1)
		return markers - 1 < STACK_END_COUNT ? (enum stack_end)(markers - 1) :
						       STACK_CUT_NO_RULE;
	return reading->next - first == max ? STACK_CUT_DEPTH : STACK_WHOLE;
}

/* simpleperf, like tacho, stores the stacks that it has unwound as chains. */
bool chain_is_by_frame_pointers(const struct recording *recording, const struct event_attr *attr)
{
	return (attr->sample_type & PERF_SAMPLE_CALLCHAIN) && !attr->exclude_callchain_user &&
	       attr->sample_max_stack != CHAIN_MAX_FRAMES && !recording->simpleperf_files.size &&
	       !recording->simpleperf_messages.size;
}

static bool is_located(const struct frame *frame)
{
	return frame->location != &unlocated[false] && frame->location != &unlocated[true];
}

static bool frame_locate_in_object(struct chain_locator *locator, struct frame *frame)
{
	struct reading *reading = CONTAINER_OF(locator, struct reading, locator);

	if (is_located(frame))
		return frame->location->dso->object;
	struct location_state *state =
		state_locate(reading->reader, &reading->context->user, frame->address,
			     frame->location->is_return, true, &reading->failed);
	if (state)
		frame->location = &state->location;
	return state && state->location.dso->object;
}

static enum stack_end chain_check(struct reading *reading, enum stack_end end)
{
	size_t count = (size_t)(reading->next - reading->user), kept = count;
	enum stack_end cut = callers_check_chain(&reading->locator, reading->user, &kept, end);

	if (cut != STACK_CUT_NO_FRAME_POINTER || end == cut ||
	    !callers_resume(&reading->locator, reading->user, kept, &count, end)) {
		reading->next = reading->user + kept;
		return cut;
	}
	reading->next = reading->user + count;
	gap_insert(reading, reading->user + kept);
	return end;
}

/* A process with no known mappings has only addresses, which claim nothing. */
static enum stack_end chain_add_checked(struct reading *reading)
{
	const struct dso_set *dsos = reading->reader->dsos;

	if (!dsos->unwinds_for || !reading->context->user.root ||
	    reading->sample->ip == IP_UNSAMPLED ||
	    !chain_is_by_frame_pointers(dsos->recording, reading->attr))
		return chain_add(reading, reading->sample->chain_length);
	reading->locator.locate = frame_locate_in_object;
	enum stack_end end = chain_add(reading, reading->sample->chain_length);
	if (!reading->user)
		return end;
	if (!reading->failed && !reading->has_gap)
		end = chain_check(reading, end);
	for (struct frame *frame = reading->user; frame < reading->next; frame++) {
		if (!is_located(frame))
			frame->location =
				locate(reading->reader, &reading->context->user, frame->address,
				       frame->location->is_return, &reading->failed);
	}
	return end;
}

/* The number of words before the chain's user part. */
static size_t chain_kernel_length(const struct sample *sample)
{
	size_t length = 0;

	while (length < sample->chain_length &&
	       sample->chain[length] != (uint64_t)PERF_CONTEXT_USER)
		length++;
	return length;
}

/* Adds the kernel's frames, and the user's innermost if that is known. */
static void chain_add_head(struct reading *reading)
{
	const struct sample *sample = reading->sample;
	size_t kernel_length = chain_kernel_length(sample);

	chain_add(reading, MIN(kernel_length + 2, sample->chain_length));
	if (kernel_length + 2 > sample->chain_length &&
	    space_of_mode(reading->context, sample->misc) == &reading->context->user)
		frame_add(reading, &reading->context->user, sample->ip, false);
}

/* In call-stack mode, the hardware keeps one branch for each call that has not returned. */
static enum stack_end branches_add(struct reading *reading)
{
	const struct sample *sample = reading->sample;

	chain_add_head(reading);
	for (size_t i = 0; i < sample->branch_count; i++)
		frame_add(reading, &reading->context->user, sample->branches[i].from, false);
	return sample->branch_count >= HARDWARE_MAX_FRAMES ? STACK_CUT_DEPTH : STACK_WHOLE;
}

/* The registers of a precise sample have its ip, but the chain starts where the interrupt came. */
static enum stack_end copy_check(struct reading *reading, const struct walk_input *input,
				 struct frame *first, enum stack_end end)
{
	size_t count = (size_t)(reading->next - first);
	const struct location *interrupted =
		input->chain_length ? locate(reading->reader, &reading->context->user,
					     input->chain[0], false, &reading->failed) :
				      NULL;

	if (reading->failed)
		return end;
	end = callers_check_copy(interrupted, first, &count, end);
	reading->next = first + count;
	return end;
}

static void walked_add(struct reading *reading, const struct walk_frame *walked, bool is_return)
{
	if (UNLIKELY(!walked->rule))
		frame_add(reading, &reading->context->user, walked->address, is_return);
	else
		*reading->next++ = (struct frame){ walk_frame_location(walked), walked->address };
}

static bool follows_exec_call(struct reading *reading, const struct unwind_arch *arch, uint64_t pc)
{
	const struct location *location =
		locate(reading->reader, &reading->context->user, pc, false, &reading->failed);
	struct bytes call = arch->exec_call;

	if (!location || !location->dso->object || !call.size)
		return false;
	struct bytes code =
		object_code(location->dso->object, location->offset - call.size, call.size);
	return code.size == call.size && memcmp(code.data, call.data, call.size) == 0;
}

/*
 * Once an exec has dropped the old program, the task has no user frames, but its registers are
 * still the old program's: they point at no stack, and once the exec's record has come, at no code.
 */
static bool is_between_programs(struct reading *reading, const struct unwind_arch *arch,
				uint64_t pc)
{
	const struct sample *sample = reading->sample;

	return sample->stack.size == 0 && !(sample->misc & SAMPLE_MISC_SHORTENED) &&
	       space_of_mode(reading->context, sample->misc) == &reading->context->kernel &&
	       (!address_space_find(&reading->context->user, pc) ||
		follows_exec_call(reading, arch, pc));
}

static enum stack_end copy_end_reason(const struct reading *reading)
{
	if (reading->prompt)
		return reading->prompt->state == PROMPT_FORBIDDEN ? STACK_CUT_FORBIDDEN :
								    STACK_CUT_TOO_LATE;
	return reading->sample->misc & SAMPLE_MISC_SHORTENED ? STACK_CUT_OVERLOAD : STACK_CUT_COPY;
}

static enum stack_end copy_unwind(struct reading *reading, const struct unwind_arch *native)
{
	const struct sample *sample = reading->sample;
	const struct unwind_arch *arch = unwind_arch_for_abi(native, sample->user_registers.abi);
	size_t kernel_length = chain_kernel_length(sample),
	       user_start = MIN(kernel_length + 1, sample->chain_length);
	struct registers registers = { 0 };
	struct code_view code =
		code_view_of(&reading->reader->address_cache, &reading->context->user);
	struct walk_input input = { arch, &code.code, &registers, sample->stack };
	struct walk_frame *walked = reading->reader->walked;
	enum stack_end end;

	if (!arch || !registers_load(&registers, arch, &sample->user_registers)) {
		chain_add_head(reading);
		return STACK_CUT_NO_REGISTERS;
	}
	if (user_start < sample->chain_length) {
		input.chain = sample->chain + user_start;
		input.chain_length = sample->chain_length - user_start;
	}
	chain_add(reading, kernel_length);
	if (is_between_programs(reading, arch, registers.values[arch->pc]))
		return STACK_WHOLE;
	size_t count = walk_stack(
		&input, walked, CHAIN_MAX_FRAMES - MIN(kernel_length, CHAIN_MAX_FRAMES / 2), &end);
	reading->failed |= code.failed;
	for (size_t i = 0; i < count; i++)
		walked_add(reading, &walked[i], i > 0);
	if (count == 0)
		frame_add(reading, &reading->context->user, registers.values[arch->pc], false);
	else if (reading->attr->precise_ip && registers.values[arch->pc] == sample->ip)
		end = copy_check(reading, &input, reading->next - count, end);
	return end == STACK_CUT_COPY ? copy_end_reason(reading) : end;
}

/* The walk was made with the mappings that were known then, which may have been out of date. */
static bool prompt_holds(const struct reading *reading)
{
	const struct prompt_chain *prompt = reading->prompt;

	return prompt && prompt->state == PROMPT_READ && prompt->layout == reading->context->layout;
}

static enum stack_end prompt_add(struct reading *reading)
{
	const struct prompt_chain *prompt = reading->prompt;

	chain_add(reading, chain_kernel_length(reading->sample));
	for (size_t i = 1; i < prompt->length; i++) {
		if (prompt->words[i] != (uint64_t)PERF_CONTEXT_USER)
			frame_add(reading, &reading->context->user, prompt->words[i],
				  prompt->words[i - 1] != (uint64_t)PERF_CONTEXT_USER);
	}
	/* With all of the memory to read, what cannot be read is no stack. */
	return prompt->end == STACK_CUT_COPY ? STACK_CUT_BAD_FRAME : prompt->end;
}

/* A kernel thread has no user registers, and its chain is its whole stack. */
static enum stack_end stack_add(struct reading *reading, bool *unwound)
{
	const struct unwind_arch *arch = reading->reader->dsos->unwinds_for;
	const struct sample *sample = reading->sample;
	bool has_copy = (reading->attr->sample_type & PERF_SAMPLE_STACK_USER) &&
			sample->user_registers.abi != PERF_SAMPLE_REGS_ABI_NONE;

	*unwound = has_copy && arch;
	if (*unwound)
		return prompt_holds(reading) ? prompt_add(reading) : copy_unwind(reading, arch);
	if (sample->branch_count &&
	    (reading->attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
		return branches_add(reading);
	if (!has_copy || chain_kernel_length(sample) + 2 < sample->chain_length)
		return chain_add_checked(reading);
	chain_add_head(reading);
	return STACK_CUT_NO_REGISTERS;
}

/* The language's frame that stands for the sample's ip, whose interpreter was folded away; or 0. */
static uint64_t language_leaf(const struct reading *reading)
{
	const struct sample *sample = reading->sample;
	bool is_prompt = prompt_holds(reading);
	const uint64_t *words = is_prompt ? reading->prompt->words : sample->chain;
	size_t length = is_prompt ? reading->prompt->length : sample->chain_length;

	if (length < 2 || language_of_address(words[1]) == LANGUAGE_COUNT)
		return 0;
	return space_of_mode(reading->context, sample->misc) == &reading->context->user ? words[1] :
											  0;
}

void callchain_reader_prefetch(struct callchain_reader *reader,
			       const struct sample_context *context, const struct sample *sample)
{
	uint32_t tag = address_cache_tag(space_of_mode(context, sample->misc), false);

	__builtin_prefetch(address_cache_entry(&reader->address_cache, tag, sample->ip));
}

void callchain_reader_prefetch_more(struct callchain_reader *reader,
				    const struct sample_context *context,
				    const struct sample *sample)
{
	enum { CACHE_LINE = 64, MAX_STACK = 8192, MAX_CALLERS = 4, FIRST_CALLER = 2 };
	const struct address_space *space = space_of_mode(context, sample->misc);
	uint32_t tag = address_cache_tag(space, true);

	address_cache_prefetch(&reader->address_cache, space, sample->ip);
	if (reader->options->skip_stacks)
		return;
	for (size_t i = FIRST_CALLER; i < MIN(sample->chain_length, FIRST_CALLER + MAX_CALLERS);
	     i++)
		__builtin_prefetch(
			address_cache_entry(&reader->address_cache, tag, sample->chain[i]));
	for (size_t at = 0; at < MIN(sample->stack.size, MAX_STACK); at += CACHE_LINE)
		__builtin_prefetch(sample->stack.data + at);
}

struct error *callchain_reader_read(struct callchain_reader *reader,
				    const struct sample_context *context,
				    const struct event_attr *attr, const struct sample *sample,
				    const struct prompt_chain *prompt, struct frames *frames,
				    struct stack_summary *summary)
{
	size_t max = sample->chain_length + sample->branch_count + (prompt ? prompt->length : 0) +
		     (sample->user_registers.abi ? CHAIN_MAX_FRAMES : 0) + 2;
	uint32_t limit = reader->options->max_stack;

	TRY(vector_reserve(&frames->list, frames->list.count + max));
	struct frame *first = frames->list.items + frames->list.count;
	struct reading reading = { reader, context, attr, sample, first, .prompt = prompt };
	uint64_t leaf = language_leaf(&reading), ip = leaf ? leaf : sample->ip;

	*summary = (struct stack_summary){ locate(reader, space_of_mode(context, sample->misc), ip,
						  false, &reading.failed) };
	if (!reader->options->skip_stacks)
		summary->end = stack_add(&reading, &summary->unwound);
	if (attr->precise_ip && reading.next > first && first->address != ip && !reading.failed) {
		size_t count = (size_t)(reading.next - first);

		summary->end = callers_check_skid((struct frame){ summary->location, sample->ip },
						  first, &count, summary->end);
		reading.next = first + count;
	}
	summary->needs_memory = summary->unwound && (summary->end == STACK_CUT_COPY ||
						     (context->has_runtime && !prompt));
	if (reading.next == first)
		*reading.next++ = (struct frame){ summary->location, ip };
	if (limit && reading.next - first >= limit) {
		reading.next = first + limit;
		summary->end = STACK_WHOLE;
	}
	if (summary->end != STACK_WHOLE)
		*reading.next++ = (struct frame){ &reader->dsos->cut_marks[summary->end].location };
	else if (reading.has_gap)
		summary->end = STACK_CUT_NO_FRAME_POINTER;
	summary->frame_count = (uint32_t)(reading.next - first);
	frames->list.count += summary->frame_count;
	return reading.failed ? error_no_memory() : NULL;
}

void item_write_chain(const struct item *item, struct output *output)
{
	/* A sample's ip and its chain can be in different contexts. */
	bool in_kernel =
		(item->sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL ||
		(item->frame_count > 0 && item->frames[0].location->dso->in_kernel);

	for (uint32_t i = 0; i < item->frame_count; i++) {
		const struct frame *frame = &item->frames[i];
		const struct location *location = frame->location;

		/* An address that is in no dso is the kernel's if it is in the upper half. */
		in_kernel = in_kernel && (location->dso->in_kernel || frame->address >> 63);
		if (location->cut) {
			for (unsigned marks = 0; marks <= location->cut; marks++)
				output_u64(output, (uint64_t)PERF_CONTEXT_USER);
			continue;
		}
		if (!location->is_return)
			output_u64(output,
				   (uint64_t)(in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER));
		output_u64(output, frame->address);
	}
}
