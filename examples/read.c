/* Prints where each sample of a recording fell: read [perf.data] */
#include "check.h"

int main(int argc, char **argv)
{
	struct tacho_file_options options = { .size = sizeof(options), .flags = TACHO_LINES };
	struct tacho_samples *samples;
	const struct tacho_sample *sample;
	const char *note, *hint;

	check(tacho_samples_open(argc > 1 ? argv[1] : "perf.data", &options, &samples));
	while (check(tacho_samples_next(samples, &sample)), sample) {
		const struct tacho_frame *frame = sample->frames[0];

		printf("%s %d %llu %s", sample->event, sample->tid,
		       (unsigned long long)sample->period,
		       frame->function ? frame->function : frame->reason);
		if (frame->file)
			printf(" %s:%u", frame->file, frame->line);
		putchar('\n');
	}
	for (size_t i = 0; (note = tacho_samples_note(samples, i, &hint)); i++)
		fprintf(stderr, "%s\n%s\n", note, hint);
	tacho_samples_close(samples);
	return 0;
}
