/* Samples itself from its own event loop, and prints its first hundred stacks. */
#include <poll.h>

#include "check.h"

__attribute__((noinline)) static void work(void)
{
	for (volatile int i = 0; i < 1000000; i++)
		continue;
}

int main(void)
{
	struct tacho_sampler_options options = {
		.size = sizeof(options),
		.flags = TACHO_STACKS,
		.frequency = 100,
	};
	struct tacho_sampler *sampler;
	const struct tacho_sample *sample;

	check(tacho_sampler_open("cpu-clock:u", &options, &sampler));
	struct pollfd ready = { .fd = tacho_sampler_descriptor(sampler), .events = POLLIN };
	for (int left = 100; left > 0;) {
		work();
		if (poll(&ready, 1, 0) <= 0)
			continue;
		while (check(tacho_samples_next(tacho_sampler_samples(sampler), &sample)),
		       sample && left-- > 0) {
			if (sample->cut)
				printf("[cut: %s];", sample->cut);
			for (size_t i = sample->frame_count; i-- > 0;) {
				const char *function = sample->frames[i]->function;

				printf("%s%c", function ? function : "?", i ? ';' : '\n');
			}
		}
	}
	tacho_sampler_close(sampler);
	return 0;
}
