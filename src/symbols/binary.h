/*
 * What one ELF file says about its addresses, with all that belongs to it: a debug file, embedded
 * symbols, Go's tables. Each part is read on first use. One thread.
 */
#pragma once

#include "symbols/dwarf/dwarf.h"
#include "symbols/locate/debug_search.h"
#include "symbols/symbol.h"

struct binary;

/* Takes the file, also when it fails for lack of memory. The search's strings must outlast it. */
struct binary *binary_open(struct elf *elf, const struct debug_search *search);
void binary_close(struct binary *binary);
DEFINE_CLEANUP(struct binary, binary_close)
/* Its own or in a debug file, so that none will be downloaded. */
bool binary_has_debug_info(struct binary *binary);

struct elf *binary_elf(struct binary *binary);

/* How many bytes binary_preload() would read. */
uint64_t binary_preload_size(struct binary *binary);
/* Reads all that names and unwinding need, after which the file may go. */
void binary_preload(struct binary *binary);
/* Reads the code and then the DWARF, as far as they fit. Gives the bytes that it read. */
uint64_t binary_preload_rest(struct binary *binary, uint64_t max_size);
/* If it is stripped, takes its debug file from under a root that may soon be gone. */
void binary_preload_debug_file(struct binary *binary, const char *root);

/* Its `start` is an address. */
struct symbol binary_symbol(struct binary *binary, uint64_t address);
/*
 * The next two read the details: DWARF, and all the names. After this call, and if nothing can be
 * downloaded, one thread may do that while another asks for symbols and unwind tables.
 */
void binary_settle(struct binary *binary);
/* Adds to a symbol that has a name whether it is overloaded or folded. */
void binary_distinguish(struct binary *binary, struct symbol *symbol);
size_t binary_lines(struct binary *binary, uint64_t address, struct source_line *lines,
		    size_t capacity);
/* NULL if it has none. */
struct dwarf *binary_dwarf(struct binary *binary);
struct elf_section *binary_debug_frame(struct binary *binary);
bool binary_go_frame(struct binary *binary, uint64_t address, struct go_frame *frame);

/* Whether the symbol is an indirect function's, whose address is only that of its resolver. */
bool binary_is_resolver(struct binary *binary, const char *name, uint64_t address);
/* Calls `visit` for the functions and labels, aliases too, until it gives false. */
void binary_each_function(struct binary *binary,
			  bool (*visit)(void *context, const char *name, uint64_t address),
			  void *context);
