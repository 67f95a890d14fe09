/* Has only its middle part measured: tacho stat -D -1 -e page-faults ./steer */
#include <stdio.h>

#include <tacho/tacho.h>

static volatile char memory[3][1000][4096];

static void work(int part)
{
	for (int page = 0; page < 1000; page++)
		memory[part][page][0] = 1;
}

int main(void)
{
	work(0);
	bool measured = tacho_steer(true);
	work(1);
	tacho_steer(false);
	work(2);
	puts(measured ? "measured" : "running alone");
	return 0;
}
