/* Two threads take turns through semaphores, and contend for no lock. */
#include <pthread.h>
#include <semaphore.h>

#include "spin.h"

static sem_t turns[2];

FRAME void *relay(void *own)
{
	for (int i = 0; i < 15000; i++) {
		sem_wait(own);
		sem_post(own == turns ? &turns[1] : &turns[0]);
	}
	return NULL;
}

int main(void)
{
	pthread_t other;

	if (sem_init(&turns[0], 0, 1) || sem_init(&turns[1], 0, 0) ||
	    pthread_create(&other, NULL, relay, &turns[1]))
		return 1;
	relay(&turns[0]);
	return pthread_join(other, NULL);
}
