#pragma once

#include "base/common.h"

/*
 * The size of the VEX or EVEX instruction that the code begins with, or 0. Those are what new
 * processors add, and their size follows from their form, so one that capstone does not know need
 * not put the rest of a function out of step.
 */
size_t x86_vector_length(struct bytes code);
