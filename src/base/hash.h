/* Hashing for tables whose keys come from files: the seed keeps a file from choosing collisions. */
#pragma once

#include "base/common.h"

/* Random, and the same throughout the process. Output must never depend on a hash's order. */
uint64_t hash_seed(void);

static inline uint64_t hash_word(uint64_t seed, uint64_t word)
{
	__uint128_t product = (__uint128_t)(word ^ seed) * 0x9e3779b97f4a7c15;
	uint64_t folded = (uint64_t)product ^ (uint64_t)(product >> 64);

	return folded ^ (folded >> 29);
}

uint64_t hash_bytes(uint64_t seed, const void *data, size_t size);
