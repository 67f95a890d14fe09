/* Stands in for libFuzzer's main: gives each named file to the target, once. */
#include <stdio.h>

#include "base/file.h"
#include "fuzz.h"

enum { INPUT_LIMIT = 1 << 30 };

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		AUTO_OUTPUT struct output input = { 0 };
		AUTO(error_free) struct error *error = file_read(argv[i], INPUT_LIMIT, &input);

		if (error) {
			fprintf(stderr, "%s\n", error->message);
			return EXIT_FAILURE;
		}
		LLVMFuzzerTestOneInput((const uint8_t *)output_string(&input), input.size);
	}
	return EXIT_SUCCESS;
}
