/* The grammar, on a made-up hybrid machine with two memory controllers. */
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"
#include "event/json_file.h"
#include "event/parse.h"
#include "event/pmu.h"
#include "event_invariants.h"
#include "kernel/cpuid.h"
#include "kernel/topology.h"
#include "unit.h"

#define CORE SYSFS_PMUS "/cpu_core/"
#define ATOM SYSFS_PMUS "/cpu_atom/"
#define IMC0 SYSFS_PMUS "/uncore_imc_0/"
#define IMC1 SYSFS_PMUS "/uncore_imc_1/"

static const char *const tree[][2] = {
	{ CORE "type", "4" },
	{ CORE "cpus", "0-1" },
	{ CORE "format/event", "config:0-7,32-35" },
	{ CORE "format/umask", "config:8-15" },
	{ CORE "format/edge", "config:18" },
	{ CORE "format/ldlat", "config1:0-15" },
	{ CORE "events/mem-loads", "event=0xcd,umask=1,ldlat=3" },
	{ CORE "events/slots", "event=0,umask=4" },
	{ CORE "events/topdown-retiring", "event=0,umask=0x80" },
	{ CORE "events/topdown-be-bound", "event=0,umask=0x83" },
	{ CORE "events/by-chip", "event=1,umask=?" },
	{ ATOM "type", "10" },
	{ ATOM "cpus", "2-3" },
	{ IMC0 "type", "20" },
	{ IMC0 "cpumask", "0,2" },
	{ IMC0 "format/event", "config:0-7" },
	{ IMC0 "events/reads", "event=4" },
	{ IMC0 "events/reads.scale", "0.5" },
	{ IMC0 "events/reads.unit", "MiB" },
	{ IMC0 "events/reads.per-pkg", "1" },
	{ IMC0 "events/reads.snapshot", "1" },
	{ IMC1 "type", "21" },
	{ IMC1 "cpumask", "0,2" },
	{ IMC1 "alias", "uncore_type_6_1" },
	{ IMC1 "format/event", "config:0-7" },
	{ IMC1 "events/reads", "event=4" },
	{ SYSFS_PMUS "/uprobe/type", "7" },
	{ SYSFS_PMUS "/uprobe/format/retprobe", "config:0" },
	{ SYSFS_PMUS "/kprobe/type", "6" },
	{ SYSFS_PMUS "/kprobe/format/retprobe", "config:0" },
	{ "events/sched/sched_switch/id", "300" },
	{ "events/sched/sched_wakeup/id", "301" },
	{ "events/sched/enable", "0" },
	{ "events/probe/up/id", "302" },
	{ "devices/system/cpu/online", "0-2" },
	{ "devices/system/cpu/cpu2/topology/physical_package_id", "1" },
	{ "devices/system/cpu/cpu2/topology/die_id", "-1" },
	{ "devices/system/cpu/cpu2/node3/cpulist", "2" },
	{ "devices/system/cpu/cpu2/cache/index0/level", "1" },
	{ "devices/system/cpu/cpu2/cache/index1/level", "3" },
	{ "devices/system/cpu/cpu2/cache/index1/shared_cpu_list", "1-2" },
};

static char root[] = "/tmp/tacho-event-XXXXXX";
static struct catalogue *catalogue;
static struct event_list list;
static struct notes notes;

static void file_make(const char *name, const void *data, size_t size)
{
	AUTO_FREE char *path = strdup(name);

	for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}

	FILE *file = fopen(path, "we");

	assert_non_null(file);
	assert_int_equal(fwrite(data, 1, size, file), size);
	fclose(file);
}

static struct probe_spec last_probe;

/* The strings of the spec go with the parse, so only its numbers can be looked at later. */
static struct error *probe_note(const struct probe_spec *spec,
				UNUSED const struct probe_scope *scope,
				struct transient_event *event)
{
	last_probe = *spec;
	*event =
		(struct transient_event){ "probe_x", .id = spec->number, .list = -1, .keeper = -1 };
	snprintf(event->name, sizeof(event->name), "%s", spec->name);
	return NULL;
}

static int machine_make(UNUSED void **state)
{
	struct catalogue_options options = { .add_probe = probe_note, .notes = &notes };

	if (!mkdtemp(root) || chdir(root) != 0)
		return -1;
	for (size_t i = 0; i < COUNT_OF(tree); i++)
		file_make(tree[i][0], tree[i][1], strlen(tree[i][1]));
	setenv("SYSFS_PATH", root, 1);
	setenv("TRACEFS_PATH", root, 1);
	setenv("XDG_DATA_HOME", root, 1);
	unsetenv("TACHO_EVENT_TABLES");
	return error_discard(catalogue_new(&options, &catalogue));
}

static int entry_remove(const char *path, UNUSED const struct stat *status, UNUSED int kind,
			UNUSED struct FTW *walk)
{
	return remove(path);
}

static int machine_remove(UNUSED void **state)
{
	catalogue_free(catalogue);
	event_list_free(&list);
	notes_free(&notes);
	return nftw(root, entry_remove, 16, FTW_DEPTH | FTW_PHYS);
}

static const struct event *parse(const char *text)
{
	event_list_free(&list);
	notes_free(&notes);
	assert_ok(event_list_parse(&list, catalogue, text));
	assert_true(event_list_is_sound(&list));
	return list.events.items;
}

/* The list as "name=type:config", with its groups in braces. */
static const char *list_describe(struct output *text)
{
	vector_each(event, &list.events) {
		const struct event *leader = &list.events.items[event->leader];

		output_format(text, "%s%s%s=%d:%" PRIx64 "%s", text->size ? " " : "",
			      event->group_size > 1 ? "{" : "", event->name, (int)event->attr.type,
			      event->attr.config,
			      event != leader && event == leader + leader->group_size - 1 ? "}" :
											    "");
	}
	return output_string(text);
}

TEST(names_give_these_events)
{
	static const char *const cases[][2] = {
		{ " cs , FAULTS:u", "cs=1:3 FAULTS:u=1:2" },
		{ "software/task-clock/,tool/user_time/",
		  "software/task-clock/=1:1 tool/user_time/=-2:2" },
		{ "cycles:u", "cpu_atom/cycles/u=0:a00000000 cpu_core/cycles/u=0:400000000" },
		{ "r1a8", "cpu_atom/r1a8/=10:1a8 cpu_core/r1a8/=4:1a8" },
		{ "cpu_core/LLC-store-misses/", "cpu_core/LLC-store-misses/=3:400010102" },
		{ "cpu_core/l1d-miss-prefetch/", "cpu_core/l1d-miss-prefetch/=3:400010200" },
		{ "cpu_core/event=0x1c2,edge,name='a,b'/k", "a,b=4:1000400c2" },
		{ "cpu_core/by-chip,umask=2/", "cpu_core/by-chip,umask=2/=4:201" },
		{ "cpu_core/event=mem-loads/", "cpu_core/event=mem-loads/=4:1cd" },
		{ "imc/event=2/", "imc/event=2/=20:2 imc/event=2/=21:2" },
		{ "imc_1/reads/,type_6/reads/", "imc_1/reads/=21:4 type_6/reads/=21:4" },
		{ "uncore_i*0/reads/", "uncore_i*0/reads/=20:4" },
		{ "sched:*", "sched:sched_switch=2:12c sched:sched_wakeup=2:12d" },
		{ "probe:up,*:*switch:k", "probe:up=2:12e sched:sched_switch=2:12c" },
		{ "{cs,duration_time,faults}", "{cs=1:3 faults=1:2} duration_time=-2:1" },
		{ "{cs:R,faults}", "{faults=1:2 cs:R=1:3}" },
		{ "{reads,imc/event=1/}",
		  "{reads=20:4 imc/event=1/=20:1} {reads=21:4 imc/event=1/=21:1}" },
		{ "{cs,r1,r2}", "cs=1:3 {cpu_atom/r1/=10:1 cpu_atom/r2/=10:2} "
				"{cpu_core/r1/=4:1 cpu_core/r2/=4:2}" },
		{ "{cs,cpu_atom/r1/}", "{cs=1:3 cpu_atom/r1/=10:1}" },
		{ "{cpu_core/r1/,cpu_atom/r1/}:X", "{cpu_core/r1/=4:1 cpu_atom/r1/=10:1}" },
		{ "topdown-retiring,cs,topdown-be-bound",
		  "{cpu_core/slots/=4:400 cpu_core/topdown-retiring/=4:8000 "
		  "cpu_core/topdown-be-bound/=4:8300} cs=1:3" },
		{ "{cs,topdown-retiring,slots}",
		  "{cpu_core/slots/=4:400 cs=1:3 cpu_core/topdown-retiring/=4:8000}" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_OUTPUT struct output text = { 0 };

		parse(cases[i][0]);
		assert_string_equal(list_describe(&text), cases[i][1]);
	}
}

TEST(errors_point_at_the_place)
{
	static const struct {
		const char *before, *after, *message, *hint;
	} cases[] = {
		{ "cs,", "cyclez", "unknown event 'cyclez'", "'cycles'" },
		{ "", "mem-lods:u", "unknown event", "'mem-loads'" },
		{ "", "iTLB-stores", "unknown event", "'dTLB-stores'" },
		{ "", "cpu_cor/event=1/", "unknown PMU or event", "'cpu_core'" },
		{ "cpu_core/", "umsk=1/", "no term or event 'umsk'", "'umask'" },
		{ "", "cpu/event=1/", "no PMU called 'cpu'", "'cpu_atom'" },
		{ "imc/", "raeds/", "no term or event", "'reads'" },
		{ "cpu_core/umask=", "256/", "maximum is 255" },
		{ "cpu_core/", "by-chip/", "needs a value for 'umask'", "umask=NUMBER" },
		{ "cs/call-graph=", "dwarfs/", "fp|dwarf|lbr|no" },
		{ "cs/period=1,freq=", "2/", "not both" },
		{ "cs/", "aux-output/", "not supported" },
		{ "cs:u", "z", "unknown modifier 'z'" },
		{ "slots:u", "z", "unknown modifier 'z'" },
		{ "{cs}:u", "u", "given twice" },
		{ "cs:ppp", "p", "highest precision" },
		{ "cs:", "b", "BPF" },
		{ "sched:", "sched_swich", "no tracepoint", "'sched:sched_switch'" },
		{ "mem:", "main", "not an address" },
		{ "mem:0x10:", "rr", "the access is" },
		{ "kretprobe:", "f+4", "start of its function" },
		{ "{cs,", "{faults}}", "another group" },
		{ "{cs", "", "closing '}'" },
		{ "cpu_core/edge", "", "closing '/'" },
		{ "cs,", ",faults", "expected an event" },
		{ "", "", "expected an event" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *text = text_format("%s%s", cases[i].before, cases[i].after);
		AUTO_FREE char *place =
			text_format("\n%s\n%*s^", text, (int)strlen(cases[i].before), "");

		parse("dummy");

		AUTO(error_free) struct error *error = event_list_parse(&list, catalogue, text);

		if (!error || error->kind != ERROR_USAGE ||
		    !strstr(error->message, cases[i].message) ||
		    !text_ends_with(error->message, place) ||
		    (cases[i].hint && !(error->hint && strstr(error->hint, cases[i].hint))))
			fail_msg("%s gave: %s", text, error ? error->message : "no error");
		assert_int_equal(list.events.count, 1);
	}
}

TEST(a_group_shares_its_modifiers)
{
	const struct event *events = parse("work{cs,faults:kD,dummy:W}:uS");

	assert_true(events[0].attr.exclude_kernel && !events[1].attr.exclude_kernel);
	assert_true(events[1].attr.exclude_hv && !events[1].attr.exclude_user);
	assert_true(events[0].attr.pinned && !events[1].attr.pinned);
	assert_true(events[0].modifiers.weak && events[2].modifiers.sample_read);
	assert_string_equal(events[1].group_name, "work");
}

TEST(a_term_replaces_the_named_events)
{
	assert_int_equal(parse("mem-loads")->attr.config1, 3);
	assert_int_equal(parse("mem-loads/ldlat=4/")->attr.config1, 4);

	const struct event *event =
		parse("cs/period=9,call-graph=dwarf,no-inherit,time=1,cpu=1-2/");

	assert_int_equal(event->terms.period, 9);
	assert_string_equal(event->terms.call_graph, "dwarf");
	assert_true(event->terms.inherit == SWITCH_OFF && event->terms.time == SWITCH_ON);
	assert_int_equal(event->cpus.numbers.count, 2);
}

TEST(uncore_events_carry_their_attributes_and_merge)
{
	const struct event *events = parse("cs,reads");

	assert_true(events[1].scale == 0.5 && events[1].per_package && events[1].snapshot);
	assert_string_equal(events[1].unit, "MiB");
	assert_true(events[2].pmu_kind == PMU_UNCORE && number_set_has(&events[2].cpus, 2));
	assert_int_equal(events[2].first_alike, 1);
	assert_string_equal(events[2].unmerged_name, "reads [uncore_imc_1]");
	assert_string_equal(parse("imc/reads/")->unmerged_name, "uncore_imc_0/reads/");
	assert_true(pmu_name_matches("uncore_cha12", "cha") &&
		    pmu_name_matches("smmu_ff0", "smmu"));
	assert_false(pmu_name_matches("uncore_imc_10", "imc_1"));
	assert_false(pmu_name_matches("uncore_imc_free_running_0", "imc"));
}

TEST(only_a_group_that_loses_members_is_noted)
{
	parse("{cycles,instructions}");
	assert_int_equal(notes.list.count, 0);
	parse("{cycles,reads}");
	assert_int_equal(notes.list.count, 1);
}

TEST(breakpoints_and_probes)
{
	const struct event *event = parse("mem:0x10/2:w:u");

	assert_true(event->attr.bp_addr == 16 && event->attr.bp_len == 2 &&
		    event->attr.bp_type == 2);
	assert_true(event->attr.exclude_kernel);
	event = parse("uprobe:app:ns::f+4:u a=$arg1 %di:s8 ,uprobe:app:a.c:12,sdt_p:n $arg2,"
		      "{kretprobe:f r=-8(+0x10($retval)):u8}");
	assert_string_equal(event[0].name, "uprobe:app:ns::f+4:u");
	assert_string_equal(event[0].tracepoint_name, "ns::f");
	assert_true(event[0].attr.config == 4 && event[0].attr.exclude_kernel);
	assert_string_equal(event[1].tracepoint_name, "a.c");
	assert_true(event[1].attr.config == 12);
	assert_string_equal(event[2].tracepoint_name, "n");
	assert_true(last_probe.in_kernel && last_probe.on_return && last_probe.fetch_count == 1);
	assert_true(last_probe.fetches[0].loads[0] == -8 && last_probe.fetches[0].loads[1] == 16);
}

TEST(filters_follow_the_latest_events)
{
	parse("probe:up");
	assert_ok(event_list_parse(&list, catalogue, "cs,sched:*"));
	assert_ok(event_list_add_filter(&list, "a == 1"));
	assert_ok(event_list_exclude_process(&list, 7));
	assert_true(!list.events.items[0].filter && !list.events.items[1].filter);
	assert_string_equal(list.events.items[3].filter, "(a == 1) && (common_pid != 7)");
	assert_ok(event_list_parse(&list, catalogue, "cs"));
	assert_fails(event_list_add_filter(&list, "a"), ERROR_USAGE, "must follow");
}

TEST(everything_can_be_made_one_group)
{
	AUTO_OUTPUT struct output text = { 0 };

	parse("user_time,cs,system_time,faults");
	assert_ok(event_list_group_all(&list));
	assert_true(event_list_is_sound(&list));
	assert_string_equal(list_describe(&text),
			    "{cs=1:3 faults=1:2} user_time=-2:2 system_time=-2:3");
	parse("cycles");
	assert_fails(event_list_group_all(&list), ERROR_USAGE, "cannot span");
}

static const char *choose(uint64_t *seed, const char *const *texts, size_t count)
{
	return texts[random_below(seed, count)];
}

/* Writes a valid list, and gives the fewest events that it can stand for. */
static size_t list_invent(uint64_t *seed, struct output *text)
{
	static const char *const events[] = {
		"cs",
		"cycles:k",
		"r12",
		"reads",
		"imc/event=3/u",
		"sched:*",
		"mem:0x8/4:rw",
		"slots",
		"topdown-retiring",
		"duration_time",
		"cs:R",
		"kprobe:f/nr=1/",
		"cpu_atom//",
		"topdown-be-bound:u",
	};
	static const char *const ends[] = { "}", "}:W", "}:uD", "}:X", "}:Se" };
	size_t count = 0;

	do {
		uint64_t members = random_below(seed, 4);

		output_format(text, "%s%s", count ? "," : "", members ? "{" : "");
		for (uint64_t i = 0; i < MAX(members, 1); i++, count++)
			output_format(text, "%s%s", i ? ", " : "",
				      choose(seed, events, COUNT_OF(events)));
		output_text(text, members ? choose(seed, ends, COUNT_OF(ends)) : "");
	} while (random_below(seed, 3));
	return count;
}

TEST(any_valid_list_gives_sound_groups)
{
	for (uint64_t round = 0, seed = 1; round < 500; round++) {
		AUTO_OUTPUT struct output text = { 0 };
		size_t min = list_invent(&seed, &text);

		parse(output_string(&text));
		assert_true(list.events.count >= min);
	}
}

TEST(a_damaged_list_parses_or_changes_nothing)
{
	size_t refused = 0;

	for (uint64_t round = 0, seed = 2; round < 500; round++) {
		AUTO_OUTPUT struct output text = { 0 };

		list_invent(&seed, &text);
		text.data[random_below(&seed, text.size)] =
			"{},/:='*u1 \xff"[random_below(&seed, 12)];
		parse("dummy");

		AUTO(error_free)
		struct error *error = event_list_parse(&list, catalogue, output_string(&text));

		assert_true(event_list_is_sound(&list));
		assert_true(error ? list.events.count == 1 && text_ends_with(error->message, "^") :
				    list.events.count > 1);
		refused += error != NULL;
	}
	assert_in_range(refused, 100, 499);
}

static struct error *json_file_read(const char *path, json_t **json)
{
	AUTO_OUTPUT struct output text = { 0 };

	TRY(json_file_decode(path, &text));
	return json_file_parse(path, &text, 0, json);
}

TEST(json_is_read_in_any_encoding)
{
	static const uint16_t wide[] = u"\ufeff{\"a\":\r\n\"\u00e9\U0001F600\"}";
	static const char narrow[] = "\xef\xbb\xbf{\"a\":\r\n\"\xc3\xa9\xf0\x9f\x98\x80\"}";
	static const char *const files[] = { "8", "16le", "16be", "16bare" };
	char swapped[sizeof(wide)];
	json_t *json;

	swab(wide, swapped, sizeof(wide));
	file_make("8", narrow, sizeof(narrow) - 1);
	file_make("16le", wide, sizeof(wide) - 2);
	file_make("16be", swapped, sizeof(wide) - 2);
	file_make("16bare", wide + 1, sizeof(wide) - 4);
	for (size_t i = 0; i < COUNT_OF(files); i++) {
		assert_ok(json_file_read(files[i], &json));
		assert_string_equal(json_text(json, "a"), "\xc3\xa9\xf0\x9f\x98\x80");
		json_decref(json);
	}
	file_make("lone", u"[\"\xd800\"]", 10);
	assert_fails(json_file_read("lone", &json), ERROR_DAMAGED, "byte 5 is not valid UTF-16");
	file_make("bad", "[1,\n 2 3]", 9);
	assert_fails(json_file_read("bad", &json), ERROR_DAMAGED, "line 2, column 4");
}

TEST(processor_ids_match_their_patterns)
{
	assert_true(cpuid_matches("GenuineIntel-6-AD-1", "GenuineIntel-6-A[DE]"));
	assert_true(cpuid_matches("GenuineIntel-6-55-4", "GenuineIntel-6-55-[01234]"));
	assert_false(cpuid_matches("GenuineIntel-6-55-7", "GenuineIntel-6-55-[01234]"));
	assert_false(cpuid_matches("GenuineIntel-6-AD-1", "GenuineIntel-6-A"));
	assert_false(cpuid_matches("GenuineIntel-6-AD", "GenuineIntel-6"));
	assert_true(cpuid_matches("0x00000000411fd491", "0x410fd493"));
	assert_false(cpuid_matches("0x00000000410fd490", "0x410fd493"));
}

TEST(the_topology_is_read_from_sysfs)
{
	struct cpu_place place = topology_place(2);
	struct cpu_cache cache;

	assert_true(place.socket == 1 && place.die == 0 && place.node == 3);
	assert_true(topology_cache(2, 0, &cache) && cache.level == 3 && cache.id == 1);
	assert_true(topology_cache(2, 1, &cache) && cache.id == 2);
	assert_false(topology_cache(2, 2, &cache));
	assert_int_equal(parse("num_packages")->tool_constant, 2);
	assert_int_equal(parse("num_cores")->tool_constant, 2);
	assert_int_equal(parse("smt_on")->tool_constant, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_give_these_events),
		cmocka_unit_test(errors_point_at_the_place),
		cmocka_unit_test(a_group_shares_its_modifiers),
		cmocka_unit_test(a_term_replaces_the_named_events),
		cmocka_unit_test(uncore_events_carry_their_attributes_and_merge),
		cmocka_unit_test(only_a_group_that_loses_members_is_noted),
		cmocka_unit_test(breakpoints_and_probes),
		cmocka_unit_test(filters_follow_the_latest_events),
		cmocka_unit_test(everything_can_be_made_one_group),
		cmocka_unit_test(any_valid_list_gives_sound_groups),
		cmocka_unit_test(a_damaged_list_parses_or_changes_nothing),
		cmocka_unit_test(json_is_read_in_any_encoding),
		cmocka_unit_test(processor_ids_match_their_patterns),
		cmocka_unit_test(the_topology_is_read_from_sysfs),
	};

	return cmocka_run_group_tests(tests, machine_make, machine_remove);
}
