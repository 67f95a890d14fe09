/*
 * plugins COUNT ROUNDS: loads, runs and unloads ./plugin0.so and its siblings in turn, all at one
 * address and each for the same time. It also works in itself, and in ./resident.so, which it loads
 * once. It prints a line before each of its three phases, which a line of input begins.
 *
 * With -DPLUGIN=NAME this is such a library.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "spin.h"

enum { WORK = 100000, PHASES = 3 };

#ifdef PLUGIN
void PLUGIN(void)
{
	spin(WORK);
}
#else
void in_needed(void);

FRAME void in_program(void)
{
	spin(WORK);
}

static void *load_and_call(const char *path, const char *function)
{
	void *library = dlopen(path, RTLD_NOW);

	((void (*)(void))dlsym(library, function))();
	return library;
}

static void run_plugin(int number)
{
	char path[32], function[32];

	snprintf(path, sizeof(path), "./plugin%d.so", number);
	snprintf(function, sizeof(function), "work%d", number);
	dlclose(load_and_call(path, function));
}

int main(int argc, char **argv)
{
	int count = atoi(argv[1]), rounds = atoi(argv[argc - 1]);

	load_and_call("./resident.so", "in_resident");
	for (int phase = 0; phase < PHASES; phase++) {
		puts("ready");
		fflush(stdout);
		getchar();
		for (int i = 0; i < count * rounds; i++) {
			run_plugin(i % count);
			in_program();
			in_needed();
			load_and_call("./resident.so", "in_resident");
		}
	}
}
#endif
