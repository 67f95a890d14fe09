/* pointers: makes calls whose strings and addresses only a copy of its memory can show. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum { ROUNDS = 100, FIRST_PORT = 20000 };

/* Each buffer is wiped right after its call, so a late reading gives a wrong value. */
static void paths_use(int round)
{
	char path[1000];

	snprintf(path, sizeof(path), "/no/%0900d", round);
	open(path, O_RDONLY);
	snprintf(path, sizeof(path), "/no/日本\033[2J%d", round);
	open(path, O_WRONLY);
	snprintf(path, sizeof(path), "/no/%d/...", round);
	open(path, O_RDWR);
	/* The result takes the path's place. */
	snprintf(
		path, sizeof(path), "/proc/self/%.80s/cwd",
		"././././././././././././././././././././././././././././././././././././././././");
	if (syscall(SYS_readlinkat, AT_FDCWD, path, path, sizeof(path)) > 0)
		explicit_bzero(path, sizeof(path));
}

/* Nothing is sent: a datagram of this size is refused. */
static void datagrams_use(int round)
{
	static char datagram[1 << 16];
	struct sockaddr_in peer = { .sin_family = AF_INET,
				    .sin_port = htons(FIRST_PORT + round),
				    .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	sendto(fd, datagram, sizeof(datagram), 0, (struct sockaddr *)&peer, sizeof(peer));
	if (connect(fd, (struct sockaddr *)&peer, sizeof(peer)) == 0)
		explicit_bzero(&peer, sizeof(peer));
	fsync(fd);
	close(fd);
}

static int named_socket(struct sockaddr_un *name, int type, const char *role, int round)
{
	int fd = socket(AF_UNIX, type, 0);

	*name = (struct sockaddr_un){ .sun_family = AF_UNIX };
	snprintf(name->sun_path, sizeof(name->sun_path), "%s%d", role, round);
	return bind(fd, (struct sockaddr *)name, sizeof(*name)) == 0 ? fd : -1;
}

static void streams_use(int round)
{
	struct sockaddr_un server_name, name;
	socklen_t size = sizeof(name);
	int server = named_socket(&server_name, SOCK_STREAM, "server", round);
	int client = named_socket(&name, SOCK_STREAM, "client", round);

	memset(&name, 0, sizeof(name));
	if (listen(server, 1) != 0 ||
	    connect(client, (struct sockaddr *)&server_name, sizeof(server_name)) != 0)
		_exit(1);
	int accepted = accept(server, (struct sockaddr *)&name, &size);
	explicit_bzero(&name, sizeof(name));
	fdatasync(accepted);
	/* The kernel writes only "ser" of the name, and gives the size of all of it. */
	memset(&name, 'x', sizeof(name));
	size = sizeof(name.sun_family) + 3;
	getpeername(client, (struct sockaddr *)&name, &size);
	/* Now the buffer has just the size that was given. */
	getsockname(server, (struct sockaddr *)&name, &size);
	close(accepted);
	close(client);
	close(server);
}

static void sender_ask(int round)
{
	struct sockaddr_un name;
	socklen_t size = sizeof(name);
	int fd = named_socket(&name, SOCK_DGRAM, "sender", round);
	char byte = 0;

	if (connect(fd, (struct sockaddr *)&name, size) != 0 || write(fd, &byte, 1) != 1)
		_exit(1);
	memset(&name, 0, sizeof(name));
	if (recvfrom(fd, &byte, 1, 0, (struct sockaddr *)&name, &size) == 1)
		explicit_bzero(&name, sizeof(name));
	close(fd);
}

int main(void)
{
	getppid();
	for (int round = 0; round < ROUNDS; round++) {
		paths_use(round);
		datagrams_use(round);
		streams_use(round);
		sender_ask(round);
	}
}
