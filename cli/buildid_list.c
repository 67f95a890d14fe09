#include <sys/stat.h>

#include "base/escape.h"
#include "cli/common/command.h"
#include "cli/common/input.h"
#include "cli/common/pager.h"
#include "perfdata/read/reader.h"
#include "symbols/elf/elf_file.h"
#include "symbols/kernel/kernel.h"

struct settings {
	struct input_options input;
	bool with_hits, kernel;
};

static const struct cli_option options[] = {
	{ 'H', "with-hits", NULL, "list only the objects in which a sample was taken",
	  OPTION_AT(FLAG, struct settings, with_hits) },
	{ 'k', "kernel", NULL, "print the build id of the running kernel instead",
	  OPTION_AT(FLAG, struct settings, kernel) },
	{ 'm', "kernel-maps", NULL,
	  "use -k for the kernel's build id, and /proc/modules for addresses", REFUSED },
	{ 'v', "verbose", NULL, "tacho has no more to say about a build id", IGNORED },
	{ 0 },
};

static void write_build_id(struct build_id id, const char *path, struct output *output)
{
	output_format(output, "%-40s ", build_id_format(&id).text);
	escape_terminal(output, path);
	output_char(output, '\n');
}

static struct error *print_alone(struct build_id id, const char *whose)
{
	if (!id.size)
		return error_hint(error_new(ERROR_FAILED, "%s has no build id", whose),
				  "one is added by linking with --build-id");
	struct pager pager = pager_open();
	output_format(&pager.output, "%s\n", build_id_format(&id).text);
	return pager_close(&pager, NULL);
}

/* In the order of their first samples. */
static struct error *write_sampled_objects(struct input *input, struct output *output)
{
	AUTO_VECTOR VECTOR(bool) listed = { 0 };

	TRY(input_start(input, (struct input_needs){ .skip_stacks = true,
						     .whole_groups = true,
						     .skip_names = true }));
	for (const struct item *item;;) {
		TRY(input_next(input, &item));
		if (!item)
			return NULL;
		const struct dso *dso = item->location->dso;
		TRY(vector_extend(&listed, (size_t)dso->id + 1));
		if (dso->object && !dso->is_jit && !listed.items[dso->id])
			write_build_id(object_build_id(dso->object), dso->path, output);
		listed.items[dso->id] = true;
	}
}

/* Newer recordings have no table of build ids: each mapping carries its own. */
static struct error *list_recording(const struct settings *settings)
{
	AUTO(input_close) struct input *input = NULL;
	AUTO_OUTPUT struct output list = { 0 };

	TRY(input_open_file(&settings->input, &input));
	const struct recording *recording = input->source->recording;
	bool from_table = !settings->with_hits && !input->series && recording->build_ids.count &&
			  input->reader->form != READER_PIPE;
	if (from_table)
		vector_each(entry, &recording->build_ids)
			write_build_id(entry->id, entry->path, &list);
	else
		TRY(write_sampled_objects(input, &list));
	struct pager pager = pager_open();
	output_bytes(&pager.output, list.data, list.size);
	TRY(pager_close(&pager, output_flush(&list)));
	return from_table ? reader_take_damage(input->reader) : input_damage(input);
}

static struct error *run(void *parsed, UNUSED struct invocation *invocation)
{
	const struct settings *settings = parsed;
	const char *path = settings->input.path;
	struct stat status;

	if (settings->kernel)
		return print_alone(kernel_running_build_id(NULL), "the running kernel");
	bool is_file = path && !settings->input.more_paths && stat(path, &status) == 0 &&
		       S_ISREG(status.st_mode);
	AUTO(elf_close) struct elf *elf = is_file ? elf_open(path) : NULL;
	return elf ? print_alone(elf->build_id, path) : list_recording(settings);
}

const struct command buildid_list_command = {
	.name = "buildid-list",
	.summary = "list the build ids in a recording",
	.usage = "[OPTION]...",
	.description =
		"Prints the build id and the path of each object in a recording's table of build "
		"ids. For a recording without that table, it lists the objects in which samples "
		"were "
		"taken. Given an ELF file, it prints that file's build id.",
	.tables =
		(const struct option_table[]){
			{ "Input", input_file_options, offsetof(struct settings, input) },
			{ "What to list", options },
			{ 0 },
		},
	.settings_size = sizeof(struct settings),
	.run = run,
};
