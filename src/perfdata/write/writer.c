#include "perfdata/write/writer.h"

#include <zstd.h>

#include "perfdata/write/destination.h"
#include "perfdata/write/file_form.h"
#include "perfdata/write/pipe_form.h"
#include "wire/encode.h"

enum {
	FLUSH_BYTES = 1 << 20,
	/* The sections are written again with each flush, and should be a small part of it. */
	DATA_PER_SECTION_BYTE = 8,
	/* More extras than this are written only at the end. */
	CHEAP_EXTRAS = 256 << 10,
	TYPICAL_COMMAND = 256,
};

struct writer {
	struct description description;
	struct destination destination;
	bool started, failed, round_has_records;
	struct file_form file;
	struct pipe_form pipe;
	ZSTD_CCtx *compressor;
	struct output plain; /* whole records that wait to be compressed */
	struct output ready; /* whole records that wait to be written */
	uint64_t written, plain_size;
};

struct error *writer_open(const struct writer_options *options, const struct recording *recording,
			  struct writer **writer)
{
	AUTO(writer_close) struct writer *made = calloc(1, sizeof(*made));

	TRY_ALLOCATE(made);
	made->description.recording = recording;
	made->description.compression = options->compression;
	if (options->compression) {
		TRY_ALLOCATE(made->compressor = ZSTD_createCCtx());
		ZSTD_CCtx_setParameter(made->compressor, ZSTD_c_compressionLevel,
				       options->compression);
	}
	struct output_file_options output = {
		.use = options->replace ? OUTPUT_PRIVATE : OUTPUT_RECORDING,
		.interrupt = options->interrupt,
		.predecessor =
			options->predecessor ? &options->predecessor->destination.file : NULL,
	};
	TRY(destination_open(&made->destination, options->path, output));
	made->file.fd = made->destination.file.fd;
	*writer = TAKE(made);
	return NULL;
}

const char *writer_path(const struct writer *writer)
{
	return writer->destination.file.place.path;
}

int writer_folder(const struct writer *writer)
{
	return writer->destination.file.place.folder;
}

static bool writer_is_pipe(const struct writer *writer)
{
	return output_file_is_stream(&writer->destination.file);
}

/* The pieces continue one zstd stream, which is flushed so that they hold all that was added. */
static struct error *writer_compress(struct writer *writer)
{
	ZSTD_inBuffer plain = { writer->plain.data, writer->plain.size, 0 };
	struct output *ready = &writer->ready;

	TRY(output_flush(&writer->plain));
	for (size_t left = plain.size; left;) {
		size_t start = record_begin(RECORD_COMPRESSED, 0, ready);
		size_t room = RECORD_MAX_BYTES - sizeof(struct record);
		ZSTD_outBuffer piece = { output_claim(ready, room), room, 0 };

		TRY(output_flush(ready));
		left = ZSTD_compressStream2(writer->compressor, &piece, &plain, ZSTD_e_flush);
		if (ZSTD_isError(left))
			return error_new(ERROR_FAILED, "cannot compress the recording: %s",
					 ZSTD_getErrorName(left));
		left += plain.size - plain.pos;
		/* Padding would become part of the stream. */
		struct record header = { RECORD_COMPRESSED, 0,
					 (uint16_t)(sizeof(header) + piece.pos) };
		memcpy(ready->data + start, &header, sizeof(header));
		ready->size = start + header.size;
	}
	writer->plain.size = 0;
	return NULL;
}

static struct error *writer_send(struct writer *writer, struct output *output)
{
	TRY(output_flush(output));
	return destination_send(&writer->destination, output->data, output->size);
}

/* New events and ids go ahead of the records, some of which may refer to them. */
static struct error *writer_flush_pipe(struct writer *writer, bool finished)
{
	AUTO_OUTPUT struct output head = { 0 };

	if (!writer->started)
		TRY(pipe_form_begin(&writer->pipe, &writer->description, &head));
	TRY(pipe_form_update(&writer->pipe, writer->description.recording, &head));
	TRY(writer_send(writer, &head));
	writer->written += writer->ready.size;
	if (finished)
		TRY(pipe_form_end(&writer->description, &writer->ready));
	return writer_send(writer, &writer->ready);
}

static void round_encode(struct output *output)
{
	record_end(record_begin(RECORD_FINISHED_ROUND, 0, output), output);
}

static struct error *writer_flush_file(struct writer *writer, bool finished)
{
	/* A size of 0 would mean that the file was never finished. */
	if (!writer->started && !writer->ready.size)
		round_encode(&writer->ready);
	TRY(output_flush(&writer->ready));
	struct bytes records = { (const uint8_t *)writer->ready.data, writer->ready.size };
	if (!records.size && !finished)
		return NULL;
	TRY(destination_check(&writer->destination, writer->file.header.data.offset));
	int number = file_form_commit(&writer->file, records, &writer->description, finished);
	if (number && writer->started)
		file_form_salvage(&writer->file, records, &writer->description);
	if (!number)
		destination_note_size(&writer->destination);
	writer->written = writer->file.header.data.size;
	return number ? destination_failure(&writer->destination, number) : NULL;
}

static struct error *writer_note_failure(struct writer *writer, struct error *error)
{
	writer->failed |= error != NULL;
	return error;
}

static struct error *writer_flush(struct writer *writer, bool finished)
{
	struct description *description = &writer->description;
	const struct recording_extras *extras = &description->recording->extras;

	if (writer->failed)
		return NULL;
	TRY(writer_note_failure(writer, writer_compress(writer)));
	description->with_extras =
		finished ||
		extras->names.size + extras->commands.count * TYPICAL_COMMAND < CHEAP_EXTRAS;
	description->with_trace_index =
		finished ||
		description->trace_index.count * sizeof(struct file_section) < CHEAP_EXTRAS;
	description->compression_ratio =
		(uint32_t)MAX(writer->plain_size / MAX(writer_size(writer), 1), 1);
	struct error *error = writer_is_pipe(writer) ? writer_flush_pipe(writer, finished) :
						       writer_flush_file(writer, finished);
	writer->ready.size = 0;
	return writer_note_failure(writer, error);
}

struct error *writer_start(struct writer *writer)
{
	if (writer->started || writer->failed)
		return NULL;
	TRY(writer_flush(writer, false));
	writer->started = true;
	if (writer->destination.file.use != OUTPUT_RECORDING)
		return NULL;
	return writer_note_failure(writer, output_file_publish(&writer->destination.file));
}

static struct error *writer_flush_if_full(struct writer *writer)
{
	if (!writer->started || writer->ready.size < FLUSH_BYTES ||
	    writer->ready.size < writer->file.sections.size * DATA_PER_SECTION_BYTE)
		return NULL;
	return writer_flush(writer, false);
}

struct error *writer_add(struct writer *writer, const struct record *record)
{
	return writer_add_all(writer, record, record->size);
}

/* A chunk may end inside a record: the stream goes on. */
struct error *writer_add_all(struct writer *writer, const void *records, size_t size)
{
	if (writer->failed || !size)
		return NULL;
	writer->plain_size += size;
	writer->round_has_records = true;
	if (!writer->compressor)
		output_bytes(&writer->ready, records, size);
	for (size_t done = 0, part; writer->compressor && done < size; done += part) {
		part = MIN(size - done, COMPRESSION_CHUNK);
		if (writer->plain.size + part > COMPRESSION_CHUNK)
			TRY(writer_note_failure(writer, writer_compress(writer)));
		output_bytes(&writer->plain, (const char *)records + done, part);
	}
	return writer_flush_if_full(writer);
}

/* perf reads a trace in place, so nothing of it is compressed. */
static struct error *writer_add_plain(struct writer *writer, const void *data, size_t size)
{
	TRY(writer_note_failure(writer, writer_compress(writer)));
	output_bytes(&writer->ready, data, size);
	writer->plain_size += size;
	return NULL;
}

struct error *writer_add_trace_info(struct writer *writer, const void *records, size_t size)
{
	writer->description.has_trace = !writer_is_pipe(writer);
	return writer->failed ? NULL : writer_add_plain(writer, records, size);
}

struct error *writer_add_trace(struct writer *writer, const struct auxtrace_record *record,
			       const void *trace)
{
	struct description *description = &writer->description;

	if (writer->failed)
		return NULL;
	TRY(writer_add_plain(writer, record, sizeof(*record)));
	uint64_t offset = writer_size(writer) - sizeof(*record);
	TRY(writer_add_plain(writer, trace, record->size));
	if (description->has_trace)
		TRY(writer_note_failure(writer, vector_push(&description->trace_index, offset)));
	return writer_flush_if_full(writer);
}

struct error *writer_end_round(struct writer *writer)
{
	if (writer->failed || !writer->round_has_records)
		return NULL;
	writer->round_has_records = false;
	TRY(writer_note_failure(writer, writer_compress(writer)));
	round_encode(&writer->ready);
	writer->plain_size += sizeof(struct record);
	return writer_flush_if_full(writer);
}

struct error *writer_checkpoint(struct writer *writer)
{
	return writer->started ? writer_flush(writer, false) : NULL;
}

struct error *writer_finish(struct writer *writer)
{
	TRY(writer_start(writer));
	TRY(writer_flush(writer, true));
	if (writer->failed)
		return NULL;
	TRY(output_file_publish(&writer->destination.file));
	return destination_confirm(&writer->destination);
}

uint64_t writer_size(const struct writer *writer)
{
	return writer->written + writer->ready.size;
}

uint64_t writer_plain_size(const struct writer *writer)
{
	return writer->plain_size;
}

void writer_close(struct writer *writer)
{
	if (!writer)
		return;
	output_file_close(&writer->destination.file);
	vector_free(&writer->description.trace_index);
	file_form_free(&writer->file);
	pipe_form_free(&writer->pipe);
	ZSTD_freeCCtx(writer->compressor);
	output_free(&writer->plain);
	output_free(&writer->ready);
	free(writer);
}
