#include "perfdata/write/file_form.h"

#include "perfdata/disk.h"
#include "wire/auxtrace.h"

struct feature_table {
	struct feature_bits bits;
	struct file_section entries[FEATURE_LIMIT];
	size_t count;
};

/* What a commit writes, and where. */
struct commit {
	struct feature_table table;
	struct file_section attrs, sections;
	uint64_t attr_entry_size;
	uint64_t spare_table;
};

static uint64_t section_end(struct file_section section)
{
	return section.offset + section.size;
}

static size_t table_size(const struct feature_table *table)
{
	return table->count * sizeof(*table->entries);
}

static size_t id_count(const struct recording *recording)
{
	size_t count = 0;

	vector_each(event, &recording->events)
		count += (*event)->ids.count;
	return count;
}

static size_t attr_entry_size(const struct recording *recording)
{
	return attrs_stored_size(recording) + sizeof(struct file_section);
}

/* Appends the ids and then the attrs to an output that will be written at `base`. */
static struct file_section attrs_encode(const struct recording *recording, uint64_t base,
					struct output *output)
{
	uint32_t attr_size = attrs_stored_size(recording);
	uint64_t ids = base + output->size;

	vector_each(event, &recording->events)
		output_bytes(output, (*event)->ids.items, (*event)->ids.count * sizeof(uint64_t));
	uint64_t start = output->size;
	vector_each(event, &recording->events) {
		attr_encode(&(*event)->attr, attr_size, output);
		output_u64(output, ids);
		output_u64(output, (*event)->ids.count * sizeof(uint64_t));
		ids += (*event)->ids.count * sizeof(uint64_t);
	}
	return (struct file_section){ base + start, output->size - start };
}

static int file_write_encoded(const struct file_form *file, uint64_t offset)
{
	const struct output *encoded = &file->encoded;

	return encoded->failure ? encoded->failure :
				  disk_write(file->fd, offset, encoded->data, encoded->size);
}

static int file_begin(struct file_form *file, const struct recording *recording)
{
	uint64_t start = sizeof(struct file_header) + sizeof(struct file_mark);

	file->encoded.size = 0;
	file->first_attrs = attrs_encode(recording, start, &file->encoded);
	file->first_id_count = id_count(recording);
	file->header = (struct file_header){
		.magic = FILE_MAGIC,
		.size = sizeof(file->header),
		.data.offset = section_end(file->first_attrs),
	};
	file->sections = (struct file_section){ file->header.data.offset, 0 };
	return file_write_encoded(file, start);
}

static void features_encode(const struct description *description, struct feature_table *table,
			    struct output *output)
{
	for (uint32_t number = 0; number < FEATURE_LIMIT; number++) {
		size_t start = output->size;

		feature_encode(description, number, output);
		if (output->size <= start)
			continue;
		table->bits.words[number / 64] |= UINT64_C(1) << number % 64;
		table->entries[table->count++] =
			(struct file_section){ start, output->size - start };
	}
}

/* The new sections follow the new table, unless they would overwrite the current sections. */
static uint64_t file_place_sections(const struct file_form *file, uint64_t table_end, uint64_t size)
{
	uint64_t old_table_end = section_end(file->header.data);

	for (size_t i = 0; i < COUNT_OF(file->header.features.words); i++)
		old_table_end += (uint64_t)__builtin_popcountll(file->header.features.words[i]) *
				 sizeof(struct file_section);
	uint64_t start = MAX(table_end, old_table_end);
	return start + size <= file->sections.offset ? start :
						       MAX(start, section_end(file->sections));
}

/*
 * Leaves the sections in `encoded`: the features, the attrs if they changed, and the spare table.
 */
static void file_plan(struct file_form *file, uint64_t data_end,
		      const struct description *description, bool finished, struct commit *commit)
{
	const struct recording *recording = description->recording;
	struct feature_table *table = &commit->table;
	struct output *encoded = &file->encoded;
	struct description placed = *description;

	placed.data.offset = file->header.data.offset;
	placed.data.size = data_end - placed.data.offset;
	encoded->size = 0;
	features_encode(&placed, table, encoded);
	commit->attr_entry_size = attr_entry_size(recording);
	uint64_t attr_bytes = recording->events.count * commit->attr_entry_size;
	bool changed =
		attr_bytes != file->first_attrs.size || id_count(recording) != file->first_id_count;
	uint64_t size = encoded->size +
			(changed ? attr_bytes + id_count(recording) * sizeof(uint64_t) : 0) +
			(finished ? 0 : sizeof(table->bits) + table_size(table));
	uint64_t base = file_place_sections(file, data_end + table_size(table), size);

	for (size_t i = 0; i < table->count; i++)
		table->entries[i].offset += base;
	commit->sections = (struct file_section){ base, size };
	commit->attrs = changed ? attrs_encode(recording, base, encoded) : file->first_attrs;
	if (finished)
		return;
	commit->spare_table = base + encoded->size;
	output_bytes(encoded, &table->bits, sizeof(table->bits));
	output_bytes(encoded, table->entries, table_size(table));
}

/* One write within one page, which no signal can tear. */
static int file_write_header(struct file_form *file, const struct commit *commit,
			     uint64_t data_size, struct feature_bits bits)
{
	struct {
		struct file_header header;
		struct file_mark mark;
	} head = { file->header, { TACHO_MAGIC, commit->spare_table } };

	head.header.attr_entry_size = commit->attr_entry_size;
	head.header.attrs = commit->attrs;
	head.header.data.size = data_size;
	head.header.features = bits;
	int number = disk_write(file->fd, 0, &head, sizeof(head));
	if (!number) {
		file->header = head.header;
		file->sections = commit->sections;
	}
	return number;
}

/* Writes the part of the bytes, which belong at `offset`, that is before or else from `border`. */
static int file_write_side(const struct file_form *file, uint64_t offset, struct bytes bytes,
			   uint64_t border, bool before)
{
	size_t split = border > offset ? MIN(border - offset, bytes.size) : 0;

	if (before)
		return disk_write(file->fd, offset, bytes.data, split);
	return split == bytes.size ?
		       0 :
		       disk_write(file->fd, offset + split, bytes.data + split, bytes.size - split);
}

static int file_write_data(const struct file_form *file, struct bytes records,
			   const struct feature_table *table, uint64_t border, bool before)
{
	struct bytes entries = { (const uint8_t *)table->entries, table_size(table) };
	uint64_t offset = section_end(file->header.data);
	int number = file_write_side(file, offset, records, border, before);

	return number ? number :
			file_write_side(file, offset + records.size, entries, border, before);
}

/*
 * All that makes the file longer is written first, so a full disk leaves the last commit as it was.
 * While the old table is written over, the header lists no features: perf then reads the file
 * without them, and tacho finds them through the spare table.
 */
static int file_carry_out(struct file_form *file, struct bytes records, const struct commit *commit)
{
	uint64_t border = section_end(file->sections), data_size = file->header.data.size;
	int number = file_write_data(file, records, &commit->table, border, false);

	if (!number)
		number = file_write_encoded(file, commit->sections.offset);
	if (!number)
		number = file_write_header(file, commit, data_size, (struct feature_bits){ 0 });
	if (!number)
		number = file_write_data(file, records, &commit->table, border, true);
	if (!number)
		number = file_write_header(file, commit, data_size + records.size,
					   commit->table.bits);
	/* If truncation fails, the tail only wastes space. */
	UNUSED int cut = ftruncate(file->fd, (off_t)section_end(file->sections));
	return number;
}

int file_form_commit(struct file_form *file, struct bytes records,
		     const struct description *description, bool finished)
{
	struct commit commit = { 0 };
	int number = file->header.data.size ? 0 : file_begin(file, description->recording);

	if (number)
		return number;
	file_plan(file, section_end(file->header.data) + records.size, description, finished,
		  &commit);
	return file_carry_out(file, records, &commit);
}

/* With the trace that follows it, if any. Compressed records are not aligned. */
static size_t record_extent(const uint8_t *at)
{
	struct auxtrace_record record = { 0 };

	memcpy(&record.header, at, sizeof(record.header));
	if (record.header.type == RECORD_AUXTRACE)
		memcpy(&record, at, sizeof(record));
	return record.header.size + record.size;
}

static struct bytes whole_records_within(struct bytes records, size_t limit)
{
	size_t size = 0;

	while (size < records.size && size + record_extent(records.data + size) <= limit)
		size += record_extent(records.data + size);
	return (struct bytes){ records.data, size };
}

void file_form_salvage(struct file_form *file, struct bytes records,
		       const struct description *description)
{
	struct description modest = *description;

	modest.with_extras = false;
	for (size_t limit = records.size; limit >= 4096 || (limit && limit == records.size);) {
		struct bytes part = whole_records_within(records, limit);

		if (!part.size || file_form_commit(file, part, &modest, false))
			limit /= 2;
		else
			records = (struct bytes){ records.data + part.size,
						  records.size - part.size };
	}
}

void file_form_free(struct file_form *file)
{
	output_free(&file->encoded);
}
