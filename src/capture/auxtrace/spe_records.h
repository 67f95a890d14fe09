/* Where the records of Arm SPE begin. Nothing in the bytes marks that for a decoder. */
#pragma once

#include "base/cursor.h"

/* The first start at or after `wanted`, given the start `known`; the size if there is none. */
size_t spe_record_from(struct bytes trace, size_t known, size_t wanted);
