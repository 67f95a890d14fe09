/* Turns what a big-endian machine wrote into the host's byte order, in place. */
#pragma once

#include "wire/recording.h"

void attr_swap(struct event_attr *attr);
/* The header is in the host's order already. Raw data and stack copies stay as they are. */
void record_swap(struct record *record, const struct recording *recording);
