#include "cli/report/listings.h"

#include "cli/common/pager.h"
#include "render/describe.h"
#include "render/report/tasks.h"
#include "render/script/dump.h"

static const struct input_needs all_records = { .skip_stacks = true,
						.whole_groups = true,
						.records = true,
						.streams = true,
						.skip_names = true };

static struct error *records_dump(struct input *input, struct output *output)
{
	uint64_t position = 0;

	for (const struct item *item; !output->failure;) {
		TRY(input_next(input, &item));
		if (!item)
			break;
		dump_write(item, input->name, &position, output);
	}
	describe_statistics(input->reader, output);
	return NULL;
}

struct error *listing_dump(struct input *input)
{
	TRY(input_start(input, all_records));

	struct pager pager = pager_open();

	TRY(pager_close(&pager, records_dump(input, &pager.output)));
	return input_damage(input);
}

struct error *listing_tasks(struct input *input, bool with_mappings)
{
	CLEANUP(task_list_free) struct task_list list = { input->source->recording };

	TRY(input_start(input, all_records));
	for (const struct item *item;;) {
		TRY(input_next(input, &item));
		if (!item)
			break;
		TRY(task_list_add(&list, item));
	}

	struct pager pager = pager_open();

	task_list_write(&list, with_mappings, &pager.output);
	TRY(pager_close(&pager, NULL));
	return input_damage(input);
}
