/* A metric's expression either has a fault within it, or evaluates soundly. */
#include "../unit/expression_invariants.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = fuzz_text(data, size);

	if (!expression_holds(text))
		abort();
	return 0;
}
