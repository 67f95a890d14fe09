import { NO_FRAME } from "./tree.js";
import { WeightList } from "./weights.js";

/**
 * @typedef {object} Box
 * @property {Box | null} parent
 * @property {Box[] | null} children null until they are asked for
 * @property {number} frame
 * @property {number} node the one whose place it shows
 * @property {number[]} ends inverted: the nodes in which its stacks end
 * @property {number[]} reached inverted: how far up each of those has been followed
 * @property {import("./types.js").Weight} weight
 * @property {number} depth
 * @property {number} start
 * @property {number} width a period
 */

/** The boxes of one view. They are made as they come into sight, so size costs little. */
export class Boxes {
	/**
	 * @param {import("./weights.js").Weights} weights
	 * @param {boolean} inverted
	 * @param {boolean} baseWidths whether the base sets the widths
	 */
	constructor(weights, inverted, baseWidths) {
		this.tree = weights.tree;
		this.weights = weights;
		this.inverted = inverted;
		this.baseWidths = baseWidths;
		this.root = this.makeBox(null, 0, weights.whole);
		for (let node = 1; inverted && node < this.tree.fullSize; node++) {
			if (weights.own.has(node) && this.tree.frames[node] !== this.tree.merged)
				this.root.ends.push(node);
		}
	}

	/** Whether the widths are time both on and off the CPU, which the boxes then tell apart. */
	get showsWaits() {
		const { waited, period } = this.weights.whole;
		return waited > 0 && waited < period && !this.tree.data.base;
	}

	/** @param {import("./types.js").Weight} weight */
	widthOf(weight) {
		return this.baseWidths ? weight.basePeriod : weight.period;
	}

	/**
	 * @param {Box | null} parent
	 * @param {number} node
	 * @param {import("./types.js").Weight} weight
	 * @returns {Box}
	 */
	makeBox(parent, node, weight) {
		return {
			parent, children: null, frame: this.tree.frames[node], node, ends: [], reached: [], weight,
			depth: parent ? parent.depth + 1 : 0, start: 0, width: this.widthOf(weight),
		};
	}

	/** @param {Box} box */
	findCallees(box) {
		const callees = [], { tree, weights } = this;
		for (let node = tree.firstChildren[box.node]; node; node = tree.nextSiblings[node]) {
			if (weights.total.has(node))
				callees.push(this.makeBox(box, node, weights.total.at(node)));
		}
		return callees;
	}

	/** @param {Box} box */
	findCallers(box) {
		/** @type {Map<number, {ends: number[], reached: number[]}>} */
		const groups = new Map();
		box.ends.forEach((end, index) => {
			const node = box.parent ? this.tree.parents[box.reached[index]] : end;
			const frame = this.tree.frames[node];
			if (frame === NO_FRAME)
				return;
			const group = groups.get(frame) || { ends: [], reached: [] };
			groups.set(frame, group);
			group.ends.push(end);
			group.reached.push(node);
		});
		return Array.from(groups.values(), group => this.makeCaller(box, group.ends, group.reached));
	}

	/**
	 * @param {Box} parent
	 * @param {number[]} ends
	 * @param {number[]} reached
	 */
	makeCaller(parent, ends, reached) {
		const own = this.weights.own, sum = new WeightList(1, this.tree);
		let busiest = 0;
		ends.forEach((end, index) => {
			sum.add(0, own, end);
			if (own.period(end, this.baseWidths) > own.period(ends[busiest], this.baseWidths))
				busiest = index;
		});
		return Object.assign(this.makeBox(parent, reached[busiest], sum.at(0)), { ends, reached });
	}

	/**
	 * Callees stand in the order of their names, so that two graphs look alike. Callers stand
	 * heaviest first, which is what an inverted graph is asked for.
	 * @param {Box} box
	 */
	childrenOf(box) {
		if (box.children)
			return box.children;
		const found = this.inverted ? this.findCallers(box) : this.findCallees(box);
		box.children = found.filter(child => child.width > 0).sort((a, b) =>
			(this.inverted && b.width - a.width) ||
			(this.tree.name(a.frame) < this.tree.name(b.frame) ? -1 : 1));
		let start = box.start;
		for (const child of box.children) {
			child.start = start;
			start += child.width;
		}
		return box.children;
	}

	/**
	 * @param {number} depth
	 * @param {number} position
	 * @param {number} least the width of the thinnest box whose children are drawn
	 */
	at(depth, position, least) {
		/** @type {Box | undefined} */
		let box = this.root;
		while (box && box.depth < depth && box.width >= least)
			box = this.childrenOf(box).find(child => position < child.start + child.width);
		return box && box.depth === depth ? box : null;
	}

	/**
	 * The box with the same frames as one of another view, or the nearest above it.
	 * @param {Box} other
	 */
	counterpart(other) {
		const frames = [];
		for (; other.parent; other = other.parent)
			frames.unshift(other.frame);
		let box = this.root;
		for (const frame of frames) {
			const child = this.childrenOf(box).find(candidate => candidate.frame === frame);
			if (!child)
				break;
			box = child;
		}
		return box;
	}
}
