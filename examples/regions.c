/* Counts the parts of a job, and prints a table of them. */
#include "check.h"

static volatile char memory[900][4096];

static void touch(int first, int count)
{
	for (int page = first; page < first + count; page++)
		memory[page][0] = 1;
}

int main(void)
{
	struct tacho_regions *regions;
	const char *table;

	check(tacho_regions_open("page-faults,task-clock", &regions));
	for (int round = 0; round < 3; round++) {
		check(tacho_regions_begin(regions, "request"));
		touch(300 * round, 100);
		check(tacho_regions_begin(regions, "parse"));
		touch(300 * round + 100, 200);
		check(tacho_regions_end(regions, "parse"));
		check(tacho_regions_end(regions, "request"));
	}
	check(tacho_regions_summarize(regions, &table));
	fputs(table, stdout);
	tacho_regions_close(regions);
	return 0;
}
