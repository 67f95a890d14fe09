import { Row, Wait } from "./types.js";

/** @typedef {import("./types.js").Data} Data */
/** @typedef {import("./types.js").Scope} Scope */

/**
 * Samples of one stack, event and thread, between two times since the first slice began.
 * @typedef {object} Part
 * @property {number} node
 * @property {number} event
 * @property {number} thread
 * @property {number} from
 * @property {number} to
 * @property {number} samples
 * @property {number} period
 * @property {number} at where its row begins, or -1 for a long wait
 */

/**
 * Calls `visit` with all that is in the scope. Of a wait, that is the part inside the range.
 * @param {Data} data
 * @param {import("./types.js").Rows} side
 * @param {Scope} scope
 * @param {(part: Part) => void} visit the part is overwritten for the next call
 */
export function eachRow({ slices: { length } }, { rows, waits }, { measure, threads, range }, visit) {
	const [from, to] = range ? [range[0] * length, (range[1] + 1) * length] : [0, Infinity];
	const part = { node: 0, event: 0, thread: 0, from: 0, to: 0, samples: 0, period: 0, at: 0 };
	/** @type {(table: Float64Array, at: number) => boolean} Both tables begin with the same columns. */
	const take = (table, at) => {
		part.node = table[at + Row.node];
		part.event = table[at + Row.event];
		part.thread = table[at + Row.thread];
		return measure.events.includes(part.event) && (!threads || threads[part.thread]);
	};
	for (let at = 0; at < rows.length; at += Row.size) {
		part.from = rows[at + Row.slice] * length;
		part.to = part.from + length;
		part.samples = rows[at + Row.samples];
		part.period = rows[at + Row.period];
		part.at = at;
		if (part.from >= from && part.to <= to && take(rows, at))
			visit(part);
	}
	for (let at = 0; at < waits.length; at += Wait.size) {
		part.from = Math.max(waits[at + Wait.from], from);
		part.to = Math.min(waits[at + Wait.from] + waits[at + Wait.period], to);
		part.samples = 1;
		part.period = part.to - part.from;
		part.at = -1;
		if (part.period > 0 && take(waits, at))
			visit(part);
	}
}

/**
 * @param {Data} data
 * @param {string} text as in a View
 * @returns {import("./types.js").Range | null}
 */
export function parseRange({ slices: { count } }, text) {
	const [first, last] = (/^(\d+)-(\d+)$/.exec(text) || []).slice(1).map(Number);
	return count > 1 && first <= last && last < count ? [first, last] : null;
}
