#include "capture/sample/ring_sizes.h"

#include "capture/open/dummy.h"

/*
 * A sideband ring wakes its reader at each record, so it can be small: this holds about a hundred
 * mmap records, and leaves room for 512 KiB of samples on 400 CPUs under 'ulimit -l 8192'.
 */
enum { SIDEBAND_RING_MIN = 16 << 10 };

bool ring_sizes_shrink(struct ring_sizes *sizes)
{
	size_t page = dummy_ring_size(1);
	size_t min = dummy_ring_size(MAX(SIDEBAND_RING_MIN, sizes->samples / 32));
	bool gives_way = sizes->samples == sizes->enough && sizes->sideband > min;

	/* An AUX area is the largest by far, but needs two pages. */
	if (sizes->aux > 2 * page &&
	    (sizes->aux / 2 >= sizes->aux_enough || sizes->aux > sizes->samples / 2)) {
		sizes->aux /= 2;
		return true;
	}
	if (gives_way || (sizes->sideband >= sizes->samples && sizes->sideband > page)) {
		sizes->sideband /= 2;
		return true;
	}
	if (sizes->samples <= page)
		return false;
	/* Shrinking the sideband ring was not enough, and halving the sample ring frees more. */
	if (sizes->samples == sizes->enough)
		sizes->sideband = MIN(sizes->sideband_wanted, MAX(sizes->samples / 4, page));
	sizes->samples /= 2;
	return true;
}
