/* Takes turns at two short sleeps, in different calls. */
#include <sys/prctl.h>
#include <sys/select.h>
#include <unistd.h>

#include "spin.h"

FRAME void brief(void)
{
	usleep(60);
	NO_TAIL_CALL();
}

FRAME void longer(void)
{
	select(0, NULL, NULL, NULL, &(struct timeval){ .tv_usec = 240 });
	NO_TAIL_CALL();
}

int main(void)
{
	prctl(PR_SET_TIMERSLACK, 1);
	for (int i = 0; i < 4000; i++) {
		brief();
		longer();
	}
	return 0;
}
