/* When the drain may poll the sideband, and when it may let the consumer sleep. */
#include <sys/mman.h>

#include "capture/sample/exec_storm.h"
#include "unit.h"
#include "wire/encode.h"

struct script {
	struct exec_storm storm;
	struct output record;
	uint64_t now;
	int32_t pid; /* of the last exec */
};

static const struct event_attr attr;

static void script_free(struct script *script)
{
	exec_storm_free(&script->storm);
	output_free(&script->record);
}

#define SCRIPT(name) CLEANUP(script_free) struct script name = { .now = SECOND, .pid = 100 }

static void record_show(struct script *script)
{
	exec_storm_see(&script->storm, (const struct record *)script->record.data, script->now);
	script->record.size = 0;
}

/* A `build` of 0 is a file with no build id. */
static void map(struct script *script, int32_t pid, const char *path, uint8_t build)
{
	struct mmap_record mmap = { pid, pid, .protection = PROT_EXEC, .path = path };

	mmap.build_id = (struct build_id){ .bytes = { build }, .size = build ? 20 : 0 };
	mmap2_record_encode(&mmap, PERF_RECORD_MISC_USER, &attr, NULL, &script->record);
	record_show(script);
}

static void launch(struct script *script, const char *path, uint8_t build)
{
	int32_t pid = ++script->pid;

	comm_record_encode(&(struct comm_record){ pid, pid, true, "a" }, &attr, NULL,
			   &script->record);
	record_show(script);
	map(script, pid, path, build);
	map(script, pid, "[vdso]", 0);
}

static void end(struct script *script)
{
	task_record_encode(&(struct task_record){ .pid = script->pid, .tid = script->pid },
			   PERF_RECORD_EXIT, 0, &attr, NULL, &script->record);
	record_show(script);
}

static void loop(struct script *script, uint8_t build, uint64_t life, uint64_t pause)
{
	for (int i = 0; i < 20; i++) {
		script->now += pause;
		launch(script, "/bin/a", build);
		script->now += life;
		end(script);
		exec_storm_spares_consumer(&script->storm, script->now);
	}
}

static bool polls(const struct script *script)
{
	return exec_storm_is_on(&script->storm, script->now);
}

static bool spares(struct script *script)
{
	return exec_storm_spares_consumer(&script->storm, script->now);
}

TEST(a_storm_lasts_while_programs_run_in_quick_succession)
{
	SCRIPT(script);

	loop(&script, 1, 400 * MICROSECOND, 20 * MILLISECOND);
	assert_false(polls(&script) || spares(&script));
	loop(&script, 1, 400 * MICROSECOND, 0);
	assert_true(polls(&script) && spares(&script));
	script.now += 20 * MILLISECOND;
	assert_false(polls(&script) || spares(&script));
}

static const struct {
	const char *path;
	uint8_t build;
} news[] = { { "/bin/a", 2 }, { "/tmp/a", 1 }, { "/bin/a", 0 }, { "//anon", 0 } };

TEST(whatever_may_need_pinning_wakes_the_consumer)
{
	SCRIPT(script);

	for (size_t i = 0; i < COUNT_OF(news); i++) {
		loop(&script, 1, 400 * MICROSECOND, 0);
		launch(&script, news[i].path, news[i].build);
		assert_true(polls(&script) && !spares(&script));
		end(&script);
		assert_true(spares(&script));
	}
	map(&script, 1, "/bin/a", 1);
	assert_false(spares(&script));
}

TEST(the_consumer_is_woken_for_processes_that_last)
{
	SCRIPT(script);

	loop(&script, 1, 400 * MICROSECOND, 0);
	launch(&script, "/bin/a", 1);
	assert_true(spares(&script));
	script.now += MILLISECOND;
	assert_true(polls(&script) && !spares(&script));
	end(&script);
	launch(&script, "/bin/a", 1);
	assert_true(polls(&script) && !spares(&script));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_storm_lasts_while_programs_run_in_quick_succession),
		cmocka_unit_test(whatever_may_need_pinning_wakes_the_consumer),
		cmocka_unit_test(the_consumer_is_woken_for_processes_that_last),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
