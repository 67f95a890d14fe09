/*
 * Saves what dies with a process: its command line and its binaries. A compiler may live for less
 * time than its samples spend in the queue, so execs and mappings also come here, ahead of the
 * backlog.
 */
#pragma once

#include "capture/sample/queue.h"
#include "kernel/cmdline.h"
#include "symbols/object_set.h"

#define EARLY_PIN_PID_CLASSES 256

/* Start with early_pin_init(). */
struct early_pin {
	struct queue queue;
	struct recording *recording; /* gets the command lines */
	enum cmdline_policy cmdlines;
	struct object_set *objects; /* pins the binaries; may be NULL */
	VECTOR(struct pending_exec) unread; /* execs whose command lines were not readable yet */
	uint64_t last_mapped[EARLY_PIN_PID_CLASSES]; /* the time of the last mapping, by pid modulo
							the size */
};

MUST_CHECK struct error *early_pin_init(struct early_pin *early_pin, struct recording *recording);
/* Acts on all that the drain has put in `queue`. */
MUST_CHECK struct error *early_pin_run(struct early_pin *early_pin);
/* For a process that was there before the recording. */
MUST_CHECK struct error *early_pin_add_process(struct early_pin *early_pin, int pid);
/* Whether the process may have mapped code after that time, as far as the last run has seen. */
bool early_pin_has_mapped_since(const struct early_pin *early_pin, int32_t pid, uint64_t time);
/* Drops the command lines from up to that time, which the process tracker has taken. */
MUST_CHECK struct error *early_pin_forget(struct early_pin *early_pin, uint64_t time);
void early_pin_free(struct early_pin *early_pin);
