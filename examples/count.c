/* Counts a loop. Build it with: cc count.c $(pkg-config --cflags --libs tacho) */
#include <stdio.h>

#include <tacho/tacho.h>

static volatile char memory[1000][4096];

int main(void)
{
	struct tacho_counters *counters;
	struct tacho_error *error =
		tacho_counters_open("page-faults,task-clock,instructions", NULL, &counters);

	if (!error)
		error = tacho_counters_start(counters);
	for (int page = 0; page < 1000; page++)
		memory[page][0] = 1;
	if (error || (error = tacho_counters_stop(counters))) {
		fprintf(stderr, "%s\n%s\n", tacho_error_message(error), tacho_error_hint(error));
		return 1;
	}

	const struct tacho_reading *reading;
	for (size_t i = 0; (reading = tacho_counters_get(counters, i)); i++) {
		if (reading->counted)
			printf("%s: %llu\n", reading->event, (unsigned long long)reading->value);
		else
			printf("%s: not counted: %s\n", reading->event, reading->reason);
	}
	tacho_counters_close(counters);
	return 0;
}
