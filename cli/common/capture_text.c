#include "cli/common/capture_text.h"

#include <inttypes.h>

#include "base/text.h"
#include "cli/common/message.h"
#include "wire/attr_text.h"

#define RULE "------------------------------------------------------------\n"

void capture_trace_open(const struct event_attr *attr, int pid, int cpu, int group,
			unsigned long flags, const int *result)
{
	AUTO_OUTPUT struct output text = output_to(STDERR_FILENO, "stderr");

	if (!result) {
		output_text(&text, RULE "perf_event_attr:\n");
		attr_write_lines(attr, &text);
		output_format(&text,
			      RULE "sys_perf_event_open: pid %d  cpu %d  group_fd %d  flags %#lx",
			      pid, cpu, group, flags);
	} else if (*result >= 0) {
		output_format(&text, " = %d\n", *result);
	} else {
		output_format(&text, "\nsys_perf_event_open failed, error %d\n", *result);
	}
	error_free(output_flush(&text));
}

/* Appends the event's part of a line, and says whether that ends the line. */
static bool write_event(const struct plan *plan, uint32_t index, char form, struct output *line)
{
	const struct planned_event *planned = &plan->events.items[index];
	bool first = planned->leader == index;
	bool last = index + 1 == plan->events.count || planned[1].leader != planned->leader;

	if (form == 'g' && !(first && last)) {
		output_format(line, "%s%s%s%s", first ? planned->event->group_name ?: "" : "",
			      first ? "{" : ",", planned->name, last ? "}" : "");
		return last;
	}
	output_text(line, planned->name);
	if (form == 'F')
		output_format(line, ": sample_%s=%" PRIu64, planned->attr.freq ? "freq" : "period",
			      planned->attr.sample_period);
	if (form == 'v') {
		output_text(line, ": ");
		attr_write_list(&planned->attr, ": ", line);
	}
	return true;
}

bool capture_list_events(const struct plan *plan, const char *argument)
{
	AUTO_OUTPUT struct output line = { 0 };

	if (argument && !text_equal(argument, "-v") && !text_equal(argument, "-g") &&
	    !text_equal(argument, "-F"))
		return false;
	for (uint32_t i = 0; i < plan->events.count; i++) {
		if (!write_event(plan, i, argument ? argument[1] : (char)0, &line))
			continue;
		message_line("%s", output_string(&line));
		line.size = 0;
	}
	return true;
}
