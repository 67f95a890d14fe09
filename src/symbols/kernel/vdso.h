/* The vDSO is stripped, and its exported functions often only jump to the ones that do the work. */
#pragma once

#include "symbols/binary.h"

/* Names such an inner function after the exported one that jumps to it. */
struct symbol vdso_inner_symbol(struct binary *binary, uint64_t address);
