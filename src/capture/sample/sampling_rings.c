/* How large a ring the samples need, and how large a sample the rings allow. */
#include "capture/sample/sampling.h"

size_t sampling_ring_size(const struct plan *plan, size_t rings)
{
	enum {
		SMALLEST = 512 << 10,
		LARGEST = 32 << 20,
		ALL_RINGS = 256 << 20,
		FILLS_A_SECOND = 20,
		/* At a low rate, a ring that holds few samples wakes the drain for little work. */
		ROOMY_SAMPLES = 30,
		ALL_ROOMY_RINGS = 32 << 20,
		SAMPLE_SIZE = 128,
		/* A guess for an event with a period, whose rate only the workload knows. */
		UNKNOWN_RATE = 500000,
	};
	uint64_t bytes_a_second = 0;
	size_t size = SMALLEST;

	vector_each(planned, &plan->events) {
		const struct event_attr *attr = &planned->attr;
		uint64_t rate = attr->freq	    ? attr->sample_freq :
				attr->sample_period ? UNKNOWN_RATE :
						      0;

		if (planned->event->trace)
			continue;
		/* The kernel sets aside room for the whole copy, however little of it is filled. */
		bytes_a_second += rate * (SAMPLE_SIZE + attr->sample_stack_user);
	}
	while (size < bytes_a_second / FILLS_A_SECOND && size < LARGEST &&
	       2 * size * rings <= ALL_RINGS)
		size *= 2;
	vector_each(planned, &plan->events) {
		while (size < ROOMY_SAMPLES * (size_t)planned->attr.sample_stack_user &&
		       2 * size * rings <= ALL_ROOMY_RINGS)
			size *= 2;
	}
	return size;
}

bool sampling_fit_stacks(struct plan *plan, size_t ring_size)
{
	enum { MIN_SAMPLES = 4 };
	size_t max = ring_size / MIN_SAMPLES;
	bool shortened = false;

	vector_each(planned, &plan->events) {
		if (!sampling_unwinds(&planned->attr) || planned->attr.sample_stack_user <= max)
			continue;
		planned->attr.sample_stack_user = (uint32_t)max;
		shortened = true;
	}
	if (shortened)
		notes_add_as(
			plan->options.notes, NOTE_FALLBACK,
			"give rings of 256K or more with -m, and room for them with 'ulimit -l'",
			"only %zu KiB of each stack is copied, to fit rings of %zu KiB", max / 1024,
			ring_size / 1024);
	return shortened;
}
