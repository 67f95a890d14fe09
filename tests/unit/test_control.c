#include <fcntl.h>
#include <pthread.h>

#include "base/clock.h"
#include "capture/control/control_socket.h"
#include "capture/control/loop.h"
#include "unit.h"

static const struct example {
	const char *text;
	enum control_verb verb;
	const char *argument;
} examples[] = {
	{ "enable", CONTROL_ENABLE },
	{ "disable", CONTROL_DISABLE },
	{ "  disable\t cpu/event=1,umask=2/u \r", CONTROL_DISABLE, "cpu/event=1,umask=2/u" },
	{ "evlist -v", CONTROL_EVLIST, "-v" },
	{ "snapshot", CONTROL_SNAPSHOT },
	{ "stop\r", CONTROL_STOP },
	{ "ping", CONTROL_PING },
	{ "stop now", CONTROL_UNKNOWN, "stop now" },
	{ "enabled", CONTROL_UNKNOWN, "enabled" },
	{ "en", CONTROL_UNKNOWN, "en" },
};

static void assert_command(const struct control_command *command, const struct example *example)
{
	assert_int_equal(command->verb, example->verb);
	assert_string_equal(command->argument ?: "(none)", example->argument ?: "(none)");
}

TEST(commands_survive_any_split_and_any_separator)
{
	struct control control = CONTROL_NONE;
	struct control_command command;
	uint64_t seed = 1;
	int ends[2];

	assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
	control.commands = control.owned[0] = ends[0];
	control.owned[1] = ends[1];
	for (int round = 0; round < 2000; round++) {
		const struct example *example = &examples[random_below(&seed, COUNT_OF(examples))];

		for (const char *rest = example->text; *rest;) {
			size_t piece = 1 + random_below(&seed, strlen(rest));

			assert_int_equal(write(ends[1], rest, piece), piece);
			assert_false(control_next(&control, &command));
			rest += piece;
		}
		assert_true(write(ends[1], &"\n\0\n"[random_below(&seed, 2)],
				  1 + random_below(&seed, 2)) > 0);
		assert_true(control_next(&control, &command));
		assert_command(&command, example);
	}
	control_close(&control);
}

TEST(an_overlong_command_is_unknown_and_spares_the_next)
{
	struct control_parser parser = { 0 };
	struct control_command command;

	for (const char *byte = "enable "; *byte; byte++)
		assert_false(control_parser_feed(&parser, *byte, &command));
	for (int i = 0; i < 1000; i++)
		assert_false(control_parser_feed(&parser, 'x', &command));
	assert_true(control_parser_feed(&parser, '\n', &command));
	assert_int_equal(command.verb, CONTROL_UNKNOWN);
	for (const char *byte = "stop"; *byte; byte++)
		assert_false(control_parser_feed(&parser, *byte, &command));
	assert_true(control_parser_feed(&parser, '\0', &command));
	assert_int_equal(command.verb, CONTROL_STOP);
}

TEST(a_verb_without_a_newline_is_taken_in_the_end)
{
	struct control control = CONTROL_NONE;
	struct control_command command;

	for (const char *byte = "enable"; *byte; byte++)
		assert_false(control_parser_feed(&control.parser, *byte, &command));
	control.last_input_at = clock_now() + 60 * SECOND;
	assert_false(control_next(&control, &command));
	control.last_input_at = 1;
	assert_true(control_next(&control, &command));
	assert_int_equal(command.verb, CONTROL_ENABLE);
	assert_int_equal(control_deadline(&control), 0);
}

TEST(a_wrong_channel_is_named)
{
	struct control control;

	assert_fails(control_open(&control, "tcp:1"), ERROR_USAGE, "'tcp:1'");
	assert_fails(control_open(&control, "fd:900"), ERROR_FAILED, "900 is not open");
	assert_fails(control_open(&control, "fifo:/dev/null"), ERROR_FAILED, "not a FIFO");
	control_close(&control);
}

static void *steer_on_and_off(void *heard)
{
	*(bool *)heard = control_socket_switch(true) && control_socket_switch(false);
	return NULL;
}

TEST(a_program_steers_through_its_environment)
{
	AUTO(loop_free) struct loop *loop = NULL;
	struct control_socket control_socket;
	struct wake wake;
	pthread_t program;
	bool heard = false;

	unsetenv("TACHO_CONTROL");
	assert_false(control_socket_switch(true));
	assert_ok(control_socket_open(&control_socket));
	assert_ok(loop_new(&loop));
	assert_ok(loop_watch_control(loop, &control_socket.control));
	setenv("TACHO_CONTROL", strchr(control_socket.variable, '=') + 1, true);

	assert_int_equal(pthread_create(&program, NULL, steer_on_and_off, &heard), 0);
	for (int i = 0; i < 2; i++) {
		assert_ok(loop_wait(loop, &wake));
		assert_int_equal(wake.command.verb, i ? CONTROL_DISABLE : CONTROL_ENABLE);
		assert_true(control_acknowledge(wake.control));
	}
	pthread_join(program, NULL);
	assert_true(heard);

	/* Another socket has taken the number. */
	assert_int_equal(dup3(control_socket.control.commands, control_socket.inherited, O_CLOEXEC),
			 control_socket.inherited);
	assert_false(control_socket_switch(true));
	control_socket_close(&control_socket);
}

TEST(an_overdue_timer_does_not_starve_a_fd)
{
	AUTO(loop_free) struct loop *loop = NULL;
	int ends[2], seen[2] = { 0 };
	struct wake wake;

	assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
	AUTO_CLOSE int reading = ends[0], writing = ends[1];
	assert_int_equal(write(writing, "", 1), 1);
	assert_ok(loop_new(&loop));
	assert_ok(loop_set_timer(loop, 0, 1, 1));
	assert_ok(loop_watch_fd(loop, 1, reading));
	for (int i = 0; i < 100; i++) {
		usleep(100);
		assert_ok(loop_wait(loop, &wake));
		seen[wake.tag]++;
	}
	assert_true(seen[0] > 10 && seen[1] > 10);
}

TEST(a_late_wake_leaves_the_next_where_it_was_due)
{
	enum { TAG_PERIODIC, TAG_GIVE_UP };
	const uint64_t period = SECOND;
	AUTO(loop_free) struct loop *loop = NULL;
	struct wake wake;
	uint64_t due;

	assert_ok(loop_new(&loop));
	/* The first wake is nearly a period late. A stall can make it a whole one: then try again.
	 */
	do {
		due = clock_now() + 20 * MILLISECOND;
		assert_ok(loop_set_timer(loop, TAG_PERIODIC, due - period, period));
		assert_ok(loop_wait(loop, &wake));
	} while (clock_now() >= due);
	assert_ok(loop_set_timer(loop, TAG_GIVE_UP, due + period / 2, 0));
	assert_ok(loop_wait(loop, &wake));
	assert_int_equal(wake.tag, TAG_PERIODIC);
	assert_true(clock_now() >= due);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(commands_survive_any_split_and_any_separator),
		cmocka_unit_test(an_overlong_command_is_unknown_and_spares_the_next),
		cmocka_unit_test(a_verb_without_a_newline_is_taken_in_the_end),
		cmocka_unit_test(a_wrong_channel_is_named),
		cmocka_unit_test(a_program_steers_through_its_environment),
		cmocka_unit_test(a_late_wake_leaves_the_next_where_it_was_due),
		cmocka_unit_test(an_overdue_timer_does_not_starve_a_fd),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
