#include "base/hash.h"

#include <string.h>
#include <sys/auxv.h>

uint64_t hash_seed(void)
{
	/*
	 * The kernel leaves 16 random bytes to each process. They are mixed, as libc uses them too.
	 */
	const void *random = (const void *)getauxval(AT_RANDOM);

	return random ? hash_bytes(0, random, 16) : (uintptr_t)&hash_seed;
}

uint64_t hash_bytes(uint64_t seed, const void *data, size_t size)
{
	const uint8_t *at = data;
	uint64_t hash = seed + size;
	uint64_t word;

	for (; size >= sizeof(word); at += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = hash_word(hash, word) + seed;
	}
	word = 0;
	if (size)
		memcpy(&word, at, size);
	return hash_word(hash, word);
}
