/*
 * For large blocks, whose page faults can cost more than the work that is done in them. Huge pages
 * are no remedy: a virtual machine gives its free ones back to the host, and they are then slower.
 */
#pragma once

#include "base/common.h"

/* For memory that is about to be written all over: asks for its pages at once. Only a hint. */
void memory_expect_filling(void *start, size_t size);
/*
 * calloc() for a hash table. A fresh page that is read before it is written faults twice, and the
 * second fault interrupts the other threads.
 */
void *memory_for_table(size_t count, size_t size);
