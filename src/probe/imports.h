/* The returns of the functions that a function ends by jumping to through the PLT or the GOT. */
#pragma once

#include "event/catalogue.h"
#include "probe/returns.h"

struct foreign_return {
	const char *path;
	uint64_t offset;
};

struct foreign_returns {
	VECTOR(struct foreign_return) list;
};

/*
 * `imports` are those of the binary at `path`, and gain their callees' own. Every definition in the
 * target's binaries counts, since any may take the others' place. Paths live in the arena.
 */
MUST_CHECK struct error *imports_follow(const struct probe_scope *scope, const char *path,
					struct interner *imports, struct arena *arena,
					struct foreign_returns *returns);
