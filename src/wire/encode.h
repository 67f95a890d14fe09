/*
 * Makes records. Each function appends a whole one to a memory output, with the sample_id_all
 * trailer that the attr calls for. A NULL sample id gives the record's own task and zeros, which
 * readers take as "of the first event, and before everything else". Long strings are cut to fit.
 */
#pragma once

#include "wire/record.h"

/*
 * `misc` is PERF_RECORD_MISC_USER or a sibling; the other bits follow from the mapping. The build
 * id takes the place of the device and inode, if the mapping has one.
 */
void mmap2_record_encode(const struct mmap_record *mmap, uint16_t misc,
			 const struct event_attr *attr, const struct sample_id *sample_id,
			 struct output *output);
void comm_record_encode(const struct comm_record *comm, const struct event_attr *attr,
			const struct sample_id *sample_id, struct output *output);
/* `type` is PERF_RECORD_FORK or PERF_RECORD_EXIT. */
void task_record_encode(const struct task_record *task, uint32_t type, uint16_t misc,
			const struct event_attr *attr, const struct sample_id *sample_id,
			struct output *output);
void ksymbol_record_encode(const struct ksymbol_record *ksymbol, const struct event_attr *attr,
			   const struct sample_id *sample_id, struct output *output);
/* `type` is PERF_RECORD_LOST or PERF_RECORD_LOST_SAMPLES. The sample id's id names the event. */
void lost_record_encode(uint64_t count, uint32_t type, const struct event_attr *attr,
			const struct sample_id *sample_id, struct output *output);

/* For any other record: begin, append the body, pad it, perhaps append the trailer, and end. */
size_t record_begin(uint32_t type, uint16_t misc, struct output *output);
/* The text, a NUL, and zeros up to a multiple of 8. */
void record_text_encode(const char *text, struct output *output);
void sample_id_encode(const struct sample_id *sample_id, const struct event_attr *attr,
		      struct output *output);
/* Pads to 8 bytes and sets the size. Gives false, and takes the record back, if it is too long. */
bool record_end(size_t start, struct output *output);
