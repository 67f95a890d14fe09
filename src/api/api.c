#include "api/api.h"

#include <inttypes.h>
#include <string.h>

#include "capture/control/control_socket.h"
#include "version.h"

/* A larger `size` is probably uninitialised, and not that of a later version's struct. */
enum { LARGEST_OPTIONS = 4096 };

const char *tacho_version(void)
{
	return TACHO_VERSION;
}

bool tacho_steer(bool on)
{
	return control_socket_switch(on);
}

enum tacho_cause tacho_error_cause(const struct tacho_error *error)
{
	static const enum tacho_cause causes[] = {
		[ERROR_FAILED] = TACHO_FAILED,
		[ERROR_USAGE] = TACHO_BAD_REQUEST,
		[ERROR_DAMAGED] = TACHO_DAMAGED,
		[ERROR_PERMISSION] = TACHO_NOT_PERMITTED,
		[ERROR_UNSUPPORTED] = TACHO_NOT_SUPPORTED,
		[ERROR_NO_MEMORY] = TACHO_NO_MEMORY,
	};

	return causes[((const struct error *)error)->kind];
}

const char *tacho_error_message(const struct tacho_error *error)
{
	return ((const struct error *)error)->message;
}

const char *tacho_error_hint(const struct tacho_error *error)
{
	const char *hint = ((const struct error *)error)->hint;

	return hint ? hint : "";
}

void tacho_error_free(struct tacho_error *error)
{
	error_free((struct error *)error);
}

struct error *options_take(void *ours, size_t our_size, const void *theirs)
{
	size_t size;

	if (!theirs)
		return NULL;
	memcpy(&size, theirs, sizeof(size));
	if (size < sizeof(size) || size > LARGEST_OPTIONS || size % sizeof(size) != 0)
		return error_hint(
			error_new(ERROR_USAGE, "%zu is not the size of any options", size),
			"set the member 'size' to the sizeof the struct");
	for (size_t at = our_size; at < size; at++) {
		if (((const uint8_t *)theirs)[at] != 0)
			return error_hint(error_new(ERROR_UNSUPPORTED,
						    "an option is set that libtacho " TACHO_VERSION
						    " does not have"),
					  "run the program with the version that it was built for");
	}
	memcpy(ours, theirs, MIN(size, our_size));
	return NULL;
}

struct error *flags_check(uint64_t flags, uint64_t allowed)
{
	if (flags & ~allowed)
		return error_new(ERROR_USAGE, "the flags %#" PRIx64 " have no meaning here",
				 flags & ~allowed);
	return NULL;
}

const char *note_publish(const struct notes *notes, size_t index, const char **hint)
{
	const struct note *note = index < notes->list.count ? &notes->list.items[index] : NULL;

	if (hint)
		*hint = note && note->hint ? note->hint : "";
	return note ? note->message : NULL;
}
