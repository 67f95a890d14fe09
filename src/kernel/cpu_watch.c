#include "kernel/cpu_watch.h"

#include <errno.h>
#include <limits.h>
#include <linux/netlink.h>
#include <sys/socket.h>

#include "base/text.h"
#include "kernel/topology.h"

enum { KERNEL_UEVENT_GROUP = 1 };

static int uevents_open(void)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_UEVENT_GROUP };
	AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
				   NETLINK_KOBJECT_UEVENT);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return -1;
	return fd_take(&fd);
}

struct error *cpu_watch_open(struct cpu_watch *watch)
{
	*watch = (struct cpu_watch){ .uevents = uevents_open() };
	return topology_online_cpus(&watch->online);
}

/* A uevent begins with "ACTION@PATH" and a NUL. */
static struct cpu_change uevent_parse(const char *text)
{
	const char *came = text_after(text, "online@/devices/system/cpu/cpu");
	const char *went = text_after(text, "offline@/devices/system/cpu/cpu");
	uint64_t cpu;

	if ((!came && !went) || !text_to_u64(came ? came : went, &cpu) || cpu > INT_MAX)
		return (struct cpu_change){ .cpu = -1 };
	return (struct cpu_change){ .cpu = (int)cpu, .online = came != NULL };
}

static struct cpu_change change_from_uevents(const struct cpu_watch *watch)
{
	while (watch->uevents >= 0) {
		char text[128] = { 0 };

		/* ENOBUFS says that some were dropped; those that follow are still good. */
		if (recv(watch->uevents, text, sizeof(text) - 1, 0) < 0 && errno != ENOBUFS)
			break;
		struct cpu_change change = uevent_parse(text);
		if (change.cpu >= 0 && change.online != number_set_has(&watch->online, change.cpu))
			return change;
	}
	return (struct cpu_change){ .cpu = -1 };
}

static int first_absent(const struct number_set *these, const struct number_set *from)
{
	vector_each(cpu, &these->numbers) {
		if (!number_set_has(from, *cpu))
			return *cpu;
	}
	return -1;
}

static struct error *change_from_sysfs(const struct cpu_watch *watch, struct cpu_change *change)
{
	AUTO_NUMBER_SET struct number_set online = { 0 };

	TRY(topology_online_cpus(&online));
	*change = (struct cpu_change){ .cpu = first_absent(&watch->online, &online) };
	if (change->cpu < 0)
		*change = (struct cpu_change){ first_absent(&online, &watch->online), true };
	return NULL;
}

struct error *cpu_watch_next(struct cpu_watch *watch, struct cpu_change *change)
{
	*change = change_from_uevents(watch);
	if (change->cpu < 0)
		TRY(change_from_sysfs(watch, change));
	if (change->cpu < 0)
		return NULL;
	if (change->online)
		return number_set_add(&watch->online, change->cpu);
	number_set_remove(&watch->online, change->cpu);
	return NULL;
}

void cpu_watch_close(struct cpu_watch *watch)
{
	cleanup_close(&watch->uevents);
	number_set_free(&watch->online);
}
