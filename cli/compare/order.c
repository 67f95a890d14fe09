/*
 * The rounds are the rows of two Williams squares, in which every ordered pair of different symbols
 * is adjacent equally often. The symbols are numbered so that row N leads from N to N + 1. Taking
 * the rows forwards and then backwards, each round begins with the symbol that ended the last.
 */
#include "cli/compare/order.h"

#include <stdbool.h>

/* 0, 1, -1, 2, -2... */
static size_t zigzag(size_t count, size_t column)
{
	return column % 2 ? (column + 1) / 2 : (count - column / 2) % count;
}

static size_t symbol_at(size_t count, size_t row, size_t column)
{
	if (count % 2)
		return (row + 2 * zigzag(count, column)) % count;
	/* A zigzag ends half-way round, so opposite numbers become neighbours. */
	size_t half = count / 2, number = (row / 2 + zigzag(count, column)) % count;
	return (2 * (number % half) + number / half + row % 2) % count;
}

size_t order_command(size_t count, size_t round, size_t turn)
{
	bool backwards = round / count % 2;
	size_t row = round % count, command = 0;
	size_t symbol = backwards ? symbol_at(count, count - 1 - row, count - 1 - turn) :
				    symbol_at(count, row, turn);

	while (symbol_at(count, 0, command) != symbol)
		command++;
	return command;
}
