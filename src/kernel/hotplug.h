/* CPUs that are changing state. Any thread. */
#pragma once

/*
 * Waits while the CPU is coming online or going offline. sysfs shows a change before it is
 * complete, and an event for the whole CPU must not be opened or closed until it is. Accepts -1.
 */
void hotplug_await(int cpu);
