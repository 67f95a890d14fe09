#include "session/address_space.h"
#include "unit.h"

enum { ADDRESSES = 256, COPIES = 8 };

/* The bias stands for the mapping: 0 where nothing is mapped. */
struct model {
	struct address_space space;
	uint64_t bias[ADDRESSES];
};

static void assert_agrees(const struct model *model)
{
	for (uint64_t address = 0; address < ADDRESSES; address++) {
		const struct mapping *mapping = address_space_find(&model->space, address);

		assert_int_equal(mapping ? mapping->bias : 0, model->bias[address]);
	}
}

TEST(copies_never_change_and_a_lineage_only_grows)
{
	struct model models[COPIES] = { 0 };
	uint32_t lineages = 0;
	uint64_t seed = 7;

	for (int step = 0; step < 4000; step++) {
		struct model *model = &models[random_below(&seed, COPIES)];
		const struct model *other = &models[random_below(&seed, COPIES)];
		uint64_t start = random_below(&seed, ADDRESSES), size = random_below(&seed, 24);
		struct mapping mapping = { start, MIN(start + size, ADDRESSES),
					   1 + random_below(&seed, 3) };
		bool changes_meaning = false;

		if (model != other && random_below(&seed, 8) == 0) {
			address_space_release(&model->space);
			*model = *other;
			model->space = address_space_share(&other->space);
		}
		for (uint64_t at = mapping.start; at < mapping.end; at++) {
			changes_meaning |= model->bias[at] && model->bias[at] != mapping.bias;
			model->bias[at] = mapping.bias;
		}
		uint32_t lineage = model->space.lineage;
		assert_ok(address_space_map(&model->space, mapping, &lineages));
		assert_int_equal(model->space.lineage != lineage, changes_meaning);
		assert_agrees(model);
		assert_agrees(other);
	}
	for (size_t i = 0; i < COPIES; i++)
		address_space_release(&models[i].space);
}

/* Copying on each change would make this ten thousand million moves. */
TEST(a_jit_with_many_mappings_keeps_every_version)
{
	enum { MAPPINGS = 100000 };
	AUTO_FREE struct address_space *versions = calloc(MAPPINGS, sizeof(*versions));
	struct address_space space = { 0 };
	uint32_t lineages = 0;

	for (uint64_t i = 0; i < MAPPINGS; i++) {
		assert_ok(address_space_map(&space, (struct mapping){ i << 12, (i + 1) << 12 },
					    &lineages));
		versions[i] = address_space_share(&space);
	}
	for (uint64_t i = 0; i < MAPPINGS; i++) {
		assert_non_null(address_space_find(&versions[i], i << 12));
		assert_null(address_space_find(&versions[i], (i + 1) << 12));
		address_space_release(&versions[i]);
	}
	address_space_release(&space);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(copies_never_change_and_a_lineage_only_grows),
		cmocka_unit_test(a_jit_with_many_mappings_keeps_every_version),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
