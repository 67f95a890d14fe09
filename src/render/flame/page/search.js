import { abbreviate } from "./format.js";
import { NO_FRAME } from "./tree.js";

/** @typedef {import("./boxes.js").Box} Box */
/** @typedef {import("./tree.js").Tree} Tree */

export const MOST_STOPS = 1000;

/**
 * Whether a frame has the text in its name, or in any label that the page shortens the name to.
 * Case matters only if the text has a capital.
 * @param {Tree} tree
 * @param {string} query
 * @returns {(frame: number) => boolean}
 */
export function makeTextTest(tree, query) {
	const text = query.replace(/(?<=.)…$/, ""), ignoresCase = text === text.toLowerCase();
	/** @type {(label: string) => boolean} */
	const holds = label => (ignoresCase ? label.toLowerCase() : label).includes(text);
	return frame => {
		/** @type {string | null} */
		let label = tree.shortName(frame);
		while (label && !holds(label))
			label = abbreviate(label);
		return Boolean(label) || holds(tree.name(frame));
	};
}

/**
 * Throws a SyntaxError if the query is not a regular expression.
 * @param {Tree} tree
 * @param {string} query
 * @returns {(frame: number) => boolean}
 */
export function makePatternTest(tree, query) {
	const pattern = new RegExp(query, query === query.toLowerCase() ? "i" : "");
	return frame => pattern.test(tree.name(frame));
}

/** Where the frames that a search found are, among the boxes of one view. */
export class Matches {
	/**
	 * @param {import("./boxes.js").Boxes} boxes
	 * @param {Uint8Array} frames a flag for each
	 */
	constructor(boxes, frames) {
		const { tree, weights: { own, total, frameTotal, frameMerged }, baseWidths } = boxes;
		this.boxes = boxes;
		this.frames = frames;
		/** By node: whether it or one of its callers matches. */
		this.covered = new Uint8Array(tree.fullSize);
		let drawn = 0, unknown = 0, merged = 0, widest = 0;
		for (let node = 1; node < tree.fullSize; node++)
			this.covered[node] = this.covered[tree.parents[node]] | frames[tree.frames[node]];
		for (let node = 1; node < tree.size; node++) {
			if (this.covered[node])
				drawn += own.period(node, baseWidths);
			else if (tree.frames[node] === tree.merged)
				unknown += own.period(node, baseWidths);
		}
		frames.forEach((flag, frame) => {
			merged += flag * frameMerged.period(frame, baseWidths);
			widest = Math.max(widest, flag * frameTotal.period(frame, baseWidths));
		});
		/**
		 * Of the samples with a match on their stack, each counted once. The page does not know which
		 * functions share a merged stack, so if several of them match, it has only these two bounds.
		 */
		this.width = Math.max(drawn, widest);
		this.mostWidth = drawn + Math.min(merged, unknown);
		/** By node: the width of the outermost matches among its callees. */
		this.below = new Float64Array(tree.size);
		for (let node = tree.size - 1; node > 0; node--)
			this.below[tree.parents[node]] +=
				frames[tree.frames[node]] ? total.period(node, baseWidths) : this.below[node];
		/** @type {Map<Box, number>} */
		this.belowInverted = new Map([[boxes.root, this.width]]);
		/** @type {Box[] | null} */
		this.stops = null;
		/** In `stops`; -1 before the first step. */
		this.position = -1;
	}

	/** @param {Box} box */
	has(box) {
		return box.frame !== NO_FRAME && this.frames[box.frame] === 1;
	}

	/**
	 * How much of the box's width has a match in the rows below it.
	 * @param {Box} box
	 */
	widthBelow(box) {
		const { boxes } = this;
		if (!boxes.inverted)
			return this.below[box.node];
		let width = this.belowInverted.get(box);
		if (width === undefined) {
			width = box.ends.reduce((sum, end, index) => this.covered[boxes.tree.parents[box.reached[index]]] ?
				sum + boxes.weights.own.period(end, boxes.baseWidths) : sum, 0);
			this.belowInverted.set(box, width);
		}
		return width;
	}

	/**
	 * The boxes that match, widest first. No child is wider than its parent, so only the boxes on
	 * the way to these are made.
	 * @param {number} most
	 */
	widest(most) {
		const found = [], narrowestFirst = [this.boxes.root];
		for (let box; found.length < most && (box = narrowestFirst.pop());) {
			if (this.has(box))
				found.push(box);
			for (const child of this.widthBelow(box) > 0 ? this.boxes.childrenOf(box) : []) {
				if (this.has(child) || this.widthBelow(child) > 0)
					insertByWidth(narrowestFirst, child);
			}
		}
		return found;
	}

	/**
	 * @param {number} direction 1 or -1
	 * @returns {Box | undefined}
	 */
	step(direction) {
		const stops = this.stops = this.stops || this.widest(MOST_STOPS);
		if (stops.length > 0)
			this.position = (direction > 0 ? this.position + 1 : Math.max(this.position, 0) + stops.length - 1) %
				stops.length;
		return stops[this.position];
	}
}

/**
 * @param {Box[]} narrowestFirst
 * @param {Box} box
 */
function insertByWidth(narrowestFirst, box) {
	let low = 0;
	for (let high = narrowestFirst.length; low < high;) {
		const middle = (low + high) >> 1;
		if (narrowestFirst[middle].width < box.width)
			low = middle + 1;
		else
			high = middle;
	}
	narrowestFirst.splice(low, 0, box);
}
