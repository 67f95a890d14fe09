/* Any text gives a sound list of events, or an error and no events. SYSFS_PATH adds PMUs. */
#include "event/parse.h"
#include "fuzz.h"
#include "tests/unit/event_invariants.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct catalogue *catalogue;
	AUTO_FREE char *text = fuzz_text(data, size);
	AUTO_EVENT_LIST struct event_list list = { 0 };

	/* A suggestion would otherwise list the kernel's thousands of tracepoints for most inputs.
	 */
	if (!catalogue &&
	    (setenv("TRACEFS_PATH", "/", 0) != 0 ||
	     error_discard(catalogue_new(&(struct catalogue_options){ 0 }, &catalogue))))
		abort();

	bool failed = error_discard(event_list_parse(&list, catalogue, text));

	if (failed != !list.events.count || !event_list_is_sound(&list))
		abort();
	return 0;
}
