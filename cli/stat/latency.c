#include "cli/stat/latency.h"

static struct error *latency_take(void *session, const struct latency_sample *sample)
{
	return stat_tally_add_latency(
		&((struct stat_session *)session)->tally,
		&(struct stat_reading){ sample->event, sample->cpu, sample->tid },
		latency_summary_of(sample->cycles, sample->time));
}

struct error *stat_latencies_open(struct stat_session *session, const struct plan *plan,
				  struct latencies **latencies)
{
	*latencies = NULL;
	if (!session->settings->metrics.record_latency)
		return NULL;
	struct error *error = latencies_open(plan, latency_take, session, latencies);
	if (error)
		return error_prefix(error, "--record-tpebs");
	if (!*latencies)
		notes_add_as(
			&session->capture.notes, NOTE_INFO, NULL,
			"--record-tpebs has no effect: no event or metric has a retire latency");
	display_notes(&session->display, &session->capture.notes);
	return NULL;
}

struct error *stat_latencies_end(struct stat_session *session, const struct plan *plan,
				 struct latencies *latencies)
{
	const struct number_set *silent = &session->tally.silent_cpus;
	AUTO_OUTPUT struct output cpus = { 0 };

	for (uint32_t i = 0; i < plan->events.count; i++)
		TRY(latencies_release(latencies, i));
	number_set_write(silent, &cpus);
	if (silent->numbers.count)
		notes_add(&session->capture.notes,
			  "it needs a precise event on Granite Rapids, or on a performance core of "
			  "Meteor Lake or later",
			  "CPU %s lacks retire latency: it reported only zeros, which are not used",
			  output_string(&cpus));
	return NULL;
}
