/* How large a ring the samples need. */
#include "recorder/sampling.h"

size_t sampling_ring_size(const struct plan *plan, size_t rings)
{
	enum {
		SMALLEST = 512 << 10,
		LARGEST = 32 << 20,
		ALL_RINGS = 256 << 20,
		FILLS_A_SECOND = 16,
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

		/* The kernel sets aside room for the whole copy, however little of it is filled. */
		bytes_a_second += rate * (SAMPLE_SIZE + attr->sample_stack_user);
	}
	while (size < bytes_a_second / FILLS_A_SECOND && size < LARGEST &&
	       2 * size * rings <= ALL_RINGS)
		size *= 2;
	return size;
}
