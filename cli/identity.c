#include "cli/identity.h"

#include <errno.h>
#include <strings.h>

#include "base/text.h"
#include "cli/common/command.h"
#include "cli/common/message.h"
#include "version.h"

/* The release whose layouts and files tacho keeps to. Clients choose their flags by it. */
#define PERF_VERSION "6.1.0"

const char *identity_name(void)
{
	return text_equal(program_invocation_short_name, "perf") ? "perf" : "tacho";
}

struct error *identity_refuse(const char *command)
{
	static const char *const absent[][2] = {
		{ "bench", "'tacho compare' times commands of your own" },
		{ "c2c",
		  "'tacho mem record', and then 'tacho mem report -s dcacheline,snoop,sym'" },
		{ "config", "there is no configuration file: give the options to each command" },
		{ "daemon", "'tacho record --overwrite' or '--switch-output' can be left on" },
		{ "ftrace", "'tacho record -e kprobe:FUNCTION' traces a function of the kernel" },
		{ "iostat", "'tacho stat -a -e EVENT' counts the events of an uncore PMU" },
		{ "kmem", "'tacho record -g -e kmem:kmalloc', and then 'tacho report --weight "
			  "bytes_alloc'" },
		{ "kvm", "record inside the guest, or record 'kvm:*' on the host" },
		{ "kwork", "'tacho record -a -e irq:*,workqueue:*', and then 'tacho export "
			   "--format perfetto'" },
		{ "test", "'tacho doctor' shows what works on this machine" },
		{ "timechart", "'tacho sched record', and then 'tacho export --format perfetto'" },
	};

	for (size_t i = 0; i < COUNT_OF(absent); i++) {
		if (text_equal(absent[i][0], command))
			return error_hint(error_new(ERROR_USAGE,
						    "perf's command '%s' is not supported",
						    command),
					  "%s", absent[i][1]);
	}
	return NULL;
}

/* Under perf's names. A feature is on if tacho does the job, with that library or without. */
static const struct feature {
	const char *name, *macro;
	bool is_on;
} features[] = {
	{ "aio", "HAVE_AIO_SUPPORT" },
	{ "bpf", "HAVE_LIBBPF_SUPPORT" },
	{ "bpf_skeletons", "HAVE_BPF_SKEL" },
	{ "debuginfod", "HAVE_DEBUGINFOD_SUPPORT", true },
	{ "dwarf", "HAVE_DWARF_SUPPORT", true },
	{ "dwarf-unwind", "HAVE_DWARF_UNWIND_SUPPORT", true },
	{ "libbfd", "HAVE_LIBBFD_SUPPORT" },
	{ "libcapstone", "HAVE_LIBCAPSTONE_SUPPORT", true },
	{ "libdw-dwarf-unwind", "HAVE_LIBDW_SUPPORT", true },
	{ "libelf", "HAVE_LIBELF_SUPPORT", true },
	{ "libnuma", "HAVE_LIBNUMA_SUPPORT" },
	{ "libopencsd", "HAVE_CSTRACE_SUPPORT" },
	{ "libperl", "HAVE_LIBPERL_SUPPORT" },
	{ "libpfm4", "HAVE_LIBPFM", true },
	{ "libpython", "HAVE_LIBPYTHON_SUPPORT", true },
	{ "libslang", "HAVE_SLANG_SUPPORT", true },
	{ "libtraceevent", "HAVE_LIBTRACEEVENT", true },
	{ "libunwind", "HAVE_LIBUNWIND_SUPPORT", true },
	{ "lzma", "HAVE_LZMA_SUPPORT", true },
	{ "zlib", "HAVE_ZLIB_SUPPORT", true },
	{ "zstd", "HAVE_ZSTD_SUPPORT", true },
};

static void feature_write(const struct feature *feature, struct output *output)
{
	output_format(output, "%22s: [ %s ]  # %s\n", feature->name, feature->is_on ? "on " : "OFF",
		      feature->macro);
}

static struct error *version_run(void *settings, UNUSED struct invocation *invocation)
{
	AUTO_OUTPUT struct output output = output_to(STDOUT_FILENO, "stdout");

	output_text(&output, text_equal(identity_name(), "perf") ?
				     "perf version " PERF_VERSION " (tacho " TACHO_VERSION ")\n" :
				     "tacho version " TACHO_VERSION "\n");
	for (size_t i = 0; *(bool *)settings && i < COUNT_OF(features); i++)
		feature_write(&features[i], &output);
	return output_flush(&output);
}

const struct command version_command = {
	.name = "version",
	.summary = "print the version",
	.usage = "[--build-options]",
	.description = "Run through a link named perf, it prints the version of perf whose layouts "
		       "tacho keeps to, and its own after that.",
	.tables =
		(const struct option_table[]){
			{ "Output",
			  (const struct cli_option[]){
				  { 0, "build-options", NULL,
				    "list perf's features, each on if tacho does its job",
				    OPTION_FLAG },
				  { 0 } } },
			{ 0 } },
	.settings_size = sizeof(bool),
	.run = version_run,
};

static struct error *check_run(void *is_quiet, struct invocation *invocation)
{
	AUTO_OUTPUT struct output output = output_to(STDOUT_FILENO, "stdout");
	char **words = invocation->operands.words;

	if (invocation->operands.count != 2 || !text_equal(words[0], "feature"))
		return error_new(ERROR_USAGE,
				 "give the word 'feature', and then a list of features");
	for (char *list = words[1], *name; (name = strsep(&list, ","));) {
		const struct feature *feature = features;

		while (strcasecmp(feature->name, name) != 0 &&
		       strcasecmp(feature->macro, name) != 0) {
			if (++feature == features + COUNT_OF(features))
				return error_hint(
					error_new(ERROR_FAILED, "there is no feature '%s'", name),
					"'tacho version --build-options' lists them");
		}
		if (!*(bool *)is_quiet)
			feature_write(feature, &output);
		invocation->status = feature->is_on ? invocation->status : EXIT_FAILED;
	}
	return output_flush(&output);
}

const struct command check_command = {
	.name = "check",
	.summary = "say whether tacho has a feature of perf's",
	.usage = "feature [-q] NAME[,NAME]...",
	.description =
		"Exits with 0 if tacho does the job of each of the features, and otherwise with 1.",
	.tables =
		(const struct option_table[]){
			{ "Output",
			  (const struct cli_option[]){
				  { 'q', "quiet", NULL, "print nothing", OPTION_FLAG }, { 0 } } },
			{ 0 } },
	.operands = OPERANDS_WORDS,
	.settings_size = sizeof(bool),
	.run = check_run,
};
