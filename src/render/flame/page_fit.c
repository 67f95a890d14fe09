#include "render/flame/page_fit.h"

#include <inttypes.h>
#include <libdeflate.h>

#include "render/flame/page_stacks.h"

enum {
	/* A browser inflates only in the background, which a small page need not wait for. */
	MIN_DEFLATED = 64 << 10,
	DEFLATE_LEVEL = 5,
	/* Nodes and rows that a browser sums and draws within two seconds. */
	MAX_ITEMS = 4500000,
	/* Once stacks are merged, a frame is kept if it has one part in this many: 1/8 pixel. */
	KEPT_PARTS = 16000,
};

static struct error *bytes_deflate(const struct output *plain, struct output *packed)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(DEFLATE_LEVEL);

	TRY_ALLOCATE(compressor);
	size_t bound = libdeflate_zlib_compress_bound(compressor, plain->size);
	char *space = output_claim(packed, bound);
	if (space)
		packed->size = libdeflate_zlib_compress(compressor, plain->data, plain->size, space,
							bound);
	libdeflate_free_compressor(compressor);
	return output_flush(packed);
}

static struct error *fit_pack(struct page_fit *fit, const struct page_stacks *stacks)
{
	AUTO_OUTPUT struct output plain = { 0 };

	TRY(page_stacks_pack(stacks, &plain));
	fit->slice_count = page_stacks_slice_count(stacks);
	fit->slice_length = time_buckets_length(&stacks->flame->time_buckets)
			    << stacks->slice_shift;
	fit->is_deflated = plain.size >= MIN_DEFLATED;
	fit->packed.size = 0;
	if (fit->is_deflated)
		return bytes_deflate(&plain, &fit->packed);
	output_bytes(&fit->packed, plain.data, plain.size);
	return output_flush(&fit->packed);
}

static size_t item_count(const struct page_stacks *stacks)
{
	size_t count = stacks->nodes.count;

	for (int side = 0; side < SIDE_COUNT; side++) {
		for (int kind = 0; kind < PAGE_TABLE_COUNT; kind++)
			count += stacks->tables[side][kind].rows.count;
	}
	return count;
}

/* Joins slices of time until the stacks fit, or until at most `min_slices` are left. */
static struct error *fit_try(struct page_fit *fit, struct page_stacks *stacks, size_t room,
			     uint32_t min_slices, bool *fits)
{
	for (;;) {
		bool is_last = page_stacks_slice_count(stacks) <= min_slices;

		if (is_last || item_count(stacks) <= MAX_ITEMS) {
			TRY(fit_pack(fit, stacks));
			*fits = fit->packed.size <= room && item_count(stacks) <= MAX_ITEMS;
		}
		if (*fits || is_last)
			return NULL;
		TRY(page_stacks_join_slices(stacks, 2));
	}
}

struct error *page_fit_make(struct page_fit *fit, const struct flame *flame, size_t room)
{
	static const char hint[] = "draw a part of the recording, with --time, --tid or --comms";
	CLEANUP(page_stacks_free) struct page_stacks stacks = { flame };
	bool fits = false;

	if (stack_tree_size(&flame->tree) <= MAX_ITEMS) {
		TRY(page_stacks_fill(&stacks, 0));
		TRY(fit_try(fit, &stacks, room, 16, &fits));
	}
	if (!fits) {
		page_stacks_free(&stacks);
		TRY(page_stacks_fill(&stacks, 1.0 / KEPT_PARTS));
		TRY(fit_try(fit, &stacks, room, 1, &fits));
		fit->has_merged = true;
		notes_add_as(
			&fit->notes, NOTE_INFO, hint,
			"too many distinct stacks for a page: calls with under 1/%d of an event "
			"are drawn as [merged], in %" PRIu64 " samples; Self and Total are exact",
			KEPT_PARTS, stacks.merged_samples);
	}
	if (stacks.slice_shift > 0)
		notes_add_as(&fit->notes, NOTE_INFO, hint,
			     "to keep the page small, slices of time are merged: %u of %u are left",
			     fit->slice_count, time_buckets_count(&flame->time_buckets));
	return NULL;
}

void page_fit_free(struct page_fit *fit)
{
	output_free(&fit->packed);
	notes_free(&fit->notes);
}
