/* spawn() waits 300 ms in a clone like that of posix_spawn(), for a child that is slow to end. */
#include <linux/sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((noinline)) static int spawn(void)
{
	long pid = syscall(SYS_clone, CLONE_VFORK | SIGCHLD, 0, 0, 0, 0);

	if (pid == 0)
		_exit(usleep(300000));
	return pid < 0;
}

int main(void)
{
	return spawn();
}
