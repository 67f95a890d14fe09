#include "capture/auxtrace/spe_records.h"

/* The first byte of a packet. From FIRST_WITH_PAYLOAD on, its bits 4 and 5 give a size. */
enum { PADDING = 0x00, END = 0x01, FIRST_WITH_PAYLOAD = 0x40, TIMESTAMP = 0x71 };

size_t spe_record_from(struct bytes trace, size_t known, size_t wanted)
{
	bool is_in_record = false;
	size_t at = known;

	while (at < trace.size && (at < wanted || is_in_record)) {
		uint8_t header = trace.data[at++];

		/* The first byte of a two-byte header has no payload, and the second is as any. */
		if (header >= FIRST_WITH_PAYLOAD)
			at += (size_t)1 << (header >> 4 & 3);
		if (header != PADDING)
			is_in_record = header != END && header != TIMESTAMP;
	}
	return MIN(at, trace.size);
}
