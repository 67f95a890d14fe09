/*
 * Finds the tasks whose events the kernel removes. It does so at the exec of a program that is not
 * dumpable: one that changes the user or group, gains capabilities, or cannot be read. The task and
 * all that it starts then run uncounted, and a counter reads as if the task had exited. One thread.
 */
#pragma once

#include "base/notes.h"
#include "capture/open/target.h"

struct exec_watch;

/*
 * Call it after the counters are open. `watch` stays NULL, which every function accepts, for a
 * target whose counters do not hang on chosen tasks.
 */
MUST_CHECK struct error *exec_watch_open(const struct target *target, struct exec_watch **watch);
/* -1, or an fd to watch: when it is readable, call exec_watch_drain(). */
int exec_watch_fd(const struct exec_watch *watch);
MUST_CHECK struct error *exec_watch_drain(struct exec_watch *watch);
/*
 * Call it after each read of the counters and before each switch. `counting` says whether they have
 * been on since the last call: only then has an uncounted task's work been missed.
 */
MUST_CHECK struct error *exec_watch_settle(struct exec_watch *watch, bool counting);
/* Whether work has been missed since the last lap: of that process, or of any for -1. */
bool exec_watch_missed(const struct exec_watch *watch, int pid);
void exec_watch_lap(struct exec_watch *watch);
/* Adds a note that names the first program whose work was missed, if there was one. */
void exec_watch_explain(const struct exec_watch *watch, struct notes *notes);
void exec_watch_close(struct exec_watch *watch);
DEFINE_CLEANUP(struct exec_watch, exec_watch_close)
