#include "symbols/function_registry.h"

#include <pthread.h>

#include "base/interner.h"
#include "base/output.h"

enum { MAX_EPOCH_SIZE = 8 << 20, BYTES_AN_ENTRY = 48 };

/* How a function is interned. The name and the file follow, each with its NUL. */
struct function_key {
	uint32_t language, start_line;
};

struct epoch {
	uint32_t first_number;
	struct interner functions;
	uint64_t size;
};

struct function_registry {
	pthread_mutex_t lock;
	_Atomic uint32_t epochs;
	struct epoch current, previous;
	struct output key; /* scratch */
};

struct function_registry *function_registry_new(void)
{
	struct function_registry *registry = calloc(1, sizeof(*registry));

	if (registry)
		pthread_mutex_init(&registry->lock, NULL);
	return registry;
}

uint64_t function_registry_add(struct function_registry *registry,
			       const struct language_function *function)
{
	struct output *key = &registry->key;
	struct epoch *epoch = &registry->current;
	uint64_t address = 0;
	uint32_t id;

	pthread_mutex_lock(&registry->lock);
	size_t count = epoch->functions.entries.count;
	key->size = 0;
	output_bytes(key, &(struct function_key){ function->language, function->start_line },
		     sizeof(struct function_key));
	output_bytes(key, function->name, strlen(function->name) + 1);
	output_bytes(key, function->file, strlen(function->file) + 1);
	if (!key->failure &&
	    !error_discard(interner_add(&epoch->functions, key->data, key->size, &id))) {
		epoch->size += id == count ? key->size + BYTES_AN_ENTRY : 0;
		address = language_function_address(
			function->language, (epoch->first_number + id) % LANGUAGE_MAX_FUNCTIONS);
	}
	pthread_mutex_unlock(&registry->lock);
	return address;
}

static const char *epoch_find(const struct epoch *epoch, uint64_t address)
{
	uint32_t id =
		(language_function_number(address) - epoch->first_number) % LANGUAGE_MAX_FUNCTIONS;

	return id < epoch->functions.entries.count ? interner_get(&epoch->functions, id) : NULL;
}

bool function_registry_find(struct function_registry *registry, uint64_t address,
			    struct language_function *function)
{
	struct function_key key;

	pthread_mutex_lock(&registry->lock);
	const char *found =
		epoch_find(&registry->current, address) ?: epoch_find(&registry->previous, address);
	pthread_mutex_unlock(&registry->lock);
	if (!found)
		return false;
	memcpy(&key, found, sizeof(key));
	const char *name = found + sizeof(key);
	*function = (struct language_function){ key.language, name, name + strlen(name) + 1,
						key.start_line };
	return key.language == language_of_address(address);
}

uint32_t function_registry_epoch(struct function_registry *registry)
{
	return registry->epochs;
}

uint64_t function_registry_size(struct function_registry *registry)
{
	pthread_mutex_lock(&registry->lock);
	uint64_t size = registry->current.size;
	pthread_mutex_unlock(&registry->lock);
	return size;
}

void function_registry_forget(struct function_registry *registry)
{
	struct epoch *current = &registry->current;

	pthread_mutex_lock(&registry->lock);
	if (current->size > MAX_EPOCH_SIZE) {
		interner_free(&registry->previous.functions);
		registry->previous = *current;
		*current = (struct epoch){ current->first_number +
					   (uint32_t)current->functions.entries.count };
		registry->epochs++;
	}
	pthread_mutex_unlock(&registry->lock);
}

void function_registry_free(struct function_registry *registry)
{
	if (!registry)
		return;
	interner_free(&registry->current.functions);
	interner_free(&registry->previous.functions);
	output_free(&registry->key);
	free(registry);
}
