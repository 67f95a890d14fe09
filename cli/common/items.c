#include "cli/common/items.h"

#include "render/script/json.h"

struct error *item_rewrite(const struct item *item, struct rewrite *rewrite, struct output *chain)
{
	chain->size = 0;
	if (item->kind == ITEM_SAMPLE && rewrite_wants_chain(rewrite, item->event))
		item_write_chain(item, chain);
	TRY(output_flush(chain));
	return rewrite_add(rewrite, item->record, item->event,
			   (struct bytes){ (uint8_t *)chain->data, chain->size });
}

struct error *samples_write_json(struct input *input, struct samples_json *json,
				 struct output *output)
{
	AUTO(sample_json_close) struct sample_json *writer = NULL;

	TRY(sample_json_open(input->session, json->inlines, output, &writer));
	if (json->is_document)
		sample_json_begin_document(writer);
	for (const struct item *item; !output->failure; json->count++) {
		TRY(input_next(input, &item));
		if (!item)
			break;
		TRY(sample_json_add(writer, item));
	}
	if (json->is_document)
		sample_json_end_document(writer);
	return NULL;
}
