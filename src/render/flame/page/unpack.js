import { Kind, Row, Wait } from "./types.js";

/** @typedef {import("./types.js").Data} Data */

/** Reads what page_pack.c wrote. */
class Reader {
	/** @param {Uint8Array} bytes */
	constructor(bytes) {
		this.bytes = bytes;
		this.at = 0;
	}

	number() {
		let byte = this.bytes[this.at++], value = byte & 0x7f;
		for (let scale = 0x80; byte >= 0x80; scale *= 0x80) {
			byte = this.bytes[this.at++];
			value += (byte & 0x7f) * scale;
		}
		return value;
	}

	/** @param {number} count */
	columns(count) {
		return Array.from({ length: count }, () => {
			const size = this.number();
			return new Reader(this.bytes.subarray(this.at, this.at += size));
		});
	}
}

/**
 * @param {Reader} reader
 * @param {number} frameCount
 * @returns {import("./types.js").Nodes}
 */
function readNodes(reader, frameCount) {
	const count = reader.number(), [returns, callee, newFrame, newPlace] = reader.columns(4);
	const parents = new Int32Array(count), frames = new Int32Array(count), places = new Int32Array(count);
	/** @type {number[][]} By the caller's frame plus one: the frame and place of each callee so far. */
	const callees = Array.from({ length: frameCount + 1 }, () => []);
	frames[0] = -1;
	for (let node = 1; node < count; node++) {
		let parent = node - 1;
		for (let left = returns.number(); left > 0; left--)
			parent = parents[parent];
		const known = callees[frames[parent] + 1];
		const end = 2 * callee.number() || known.push(newFrame.number(), newPlace.number());
		parents[node] = parent;
		frames[node] = known[end - 2];
		places[node] = known[end - 1];
	}
	return { parents, frames, places };
}

/**
 * @param {Reader} reader
 * @param {Data} data
 * @returns {import("./types.js").Rows}
 */
function readRows(reader, { slices, isWait }) {
	const rows = new Float64Array(Row.size * reader.number()), units = new Float64Array(isWait.length);
	const [nodeStep, events, threads, sliceStep, counts, periods, variances] = reader.columns(7);
	for (let at = 0, node = 0, slice = 0; at < rows.length; at += Row.size) {
		const step = nodeStep.number(), event = events.number(), count = counts.number();
		const repeats = count % 2, samples = (count - repeats) / 2;
		const period = repeats ? samples * units[event] : periods.number();
		if (!repeats)
			units[event] = Math.floor(period / (samples || 1));
		rows[at + Row.node] = node += step;
		rows[at + Row.event] = event;
		rows[at + Row.thread] = threads.number();
		rows[at + Row.slice] = slice = ((step ? 0 : slice) + sliceStep.number()) % slices.count;
		rows[at + Row.samples] = samples;
		rows[at + Row.period] = period;
	}
	return { rows, variances: new Float64Array(variances.bytes.slice().buffer), waits: new Float64Array() };
}

/**
 * @param {Reader} reader
 * @param {Data} data
 * @param {import("./types.js").Side} side
 */
function readSide(reader, data, side) {
	Object.assign(side, readRows(reader, data));
	side.mergedSelf = readRows(reader, data);
	side.mergedTotal = readRows(reader, data);
	side.waits = new Float64Array(Wait.size * reader.number()).map(() => reader.number());
}

/** @param {Uint8Array} bytes */
async function inflate(bytes) {
	const { DecompressionStream } = /** @type {any} */ (window);
	const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
	return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * @param {Reader} reader
 * @param {Data} data
 */
function readTables(reader, data) {
	if (data.hasMerged)
		data.frames.push(data.texts.push("[merged]") - 1, Kind.merged);
	data.nodes = readNodes(reader, data.frames.length / 2);
	readSide(reader, data, data.subject);
	if (data.base)
		readSide(reader, data, data.base);
	return data;
}

/**
 * Completes the data with the tables that are packed in it.
 * @param {Data} data
 */
export async function unpack(data) {
	const text = atob(data.packed), bytes = new Uint8Array(text.length);
	for (let at = 0; at < text.length; at++)
		bytes[at] = text.charCodeAt(at);
	return readTables(new Reader(data.isDeflated ? await inflate(bytes) : bytes), data);
}
