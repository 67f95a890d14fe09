#include "cli/serve/token.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"

enum { MAX_TOKEN_FILE = 4096 };

static const char making_hint[] = "make one with: (umask 077; openssl rand -hex 16 > FILE)";

static struct error *token_make(char **token)
{
	uint64_t bits[2];

	if (getrandom(bits, sizeof(bits), 0) != sizeof(bits))
		return error_system(errno, "cannot make a token");
	TRY_ALLOCATE(*token = text_format("%016" PRIx64 "%016" PRIx64, bits[0], bits[1]));
	return NULL;
}

static struct error *token_read(const char *path, char **token)
{
	AUTO_OUTPUT struct output file = { 0 };

	TRY(file_read(path, MAX_TOKEN_FILE, &file));
	const char *start = output_string(&file), *end = start + file.size;
	start = text_without_bom(start);
	while (start < end && isspace((unsigned char)*start))
		start++;
	while (start < end && isspace((unsigned char)end[-1]))
		end--;
	if (start == end)
		return error_hint(error_new(ERROR_FAILED, "%s holds no token", path), making_hint);
	for (const char *at = start; at < end; at++) {
		if (*at <= ' ' || *at > '~')
			return error_hint(
				error_new(ERROR_FAILED,
					  "the token in %s is not one word of printable ASCII",
					  path),
				making_hint);
	}
	TRY_ALLOCATE(*token = strndup(start, (size_t)(end - start)));
	return NULL;
}

struct error *token_get(const char *path, struct notes *notes, char **token)
{
	struct stat status;

	if (!path)
		return token_make(token);
	TRY(token_read(path, token));
	if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_mode & S_IROTH)
		notes_add(notes, "take that away with 'chmod o-r'",
			  "every user may read %s, and so the profile", path);
	return NULL;
}

bool token_matches(const char *token, const char *offered)
{
	size_t length = strlen(token);
	volatile int differences = 0;

	if (!offered || strlen(offered) != length)
		return false;
	for (size_t i = 0; i < length; i++)
		differences |= token[i] ^ offered[i];
	return differences == 0;
}
