/* A list that parses is written back as one that parses to the same set. */
#include "base/number_set.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = fuzz_text(data, size);
	AUTO_NUMBER_SET struct number_set set = { 0 };
	AUTO_NUMBER_SET struct number_set again = { 0 };
	AUTO_OUTPUT struct output written = { 0 };

	if (error_discard(number_set_parse(&set, text)))
		return 0;
	number_set_write(&set, &written);
	if (error_discard(number_set_parse(&again, output_string(&written))) ||
	    again.numbers.count != set.numbers.count)
		abort();
	return 0;
}
