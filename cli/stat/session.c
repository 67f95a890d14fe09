#include "cli/stat/session.h"

#include "analysis/stat/metrics.h"

struct error *stat_session_show(struct stat_session *session, struct stat_sheet *sheet)
{
	TRY(stat_add_metrics(sheet, &session->events.metrics));
	TRY(display_show(&session->display, sheet));
	if (session->display.writer.style.figures_only) {
		stat_explain_metrics(sheet, &session->capture.notes);
		display_notes(&session->display, &session->capture.notes);
	}
	return NULL;
}

void stat_session_close(struct stat_session *session)
{
	capture_run_close(&session->capture);
	stat_recorder_close(session->recorder);
	display_close(&session->display);
	stat_tally_free(&session->tally);
	stat_events_free(&session->events);
	output_free(&session->subject);
}
