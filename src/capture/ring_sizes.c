#include "capture/ring_sizes.h"

#include "capture/dummy.h"

/*
 * A tracking ring wakes its reader at each record, so it can be small: this holds about a hundred
 * mmap records, and leaves room for 512 KiB of samples on 400 CPUs under 'ulimit -l 8192'.
 */
enum { TRACKING_RING_LEAST = 16 << 10 };

bool ring_sizes_shrink(struct ring_sizes *sizes)
{
	size_t page = dummy_ring_size(1);
	size_t least = dummy_ring_size(MAXIMUM(TRACKING_RING_LEAST, sizes->samples / 32));
	bool gives_way = sizes->samples == sizes->enough && sizes->tracking > least;

	if (gives_way || (sizes->tracking >= sizes->samples && sizes->tracking > page)) {
		sizes->tracking /= 2;
		return true;
	}
	if (sizes->samples <= page)
		return false;
	/* Giving way was in vain, and half of the samples' ring is more than it freed. */
	if (sizes->samples == sizes->enough)
		sizes->tracking =
			MINIMUM(sizes->tracking_wanted, MAXIMUM(sizes->samples / 4, page));
	sizes->samples /= 2;
	return true;
}
