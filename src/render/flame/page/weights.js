import { Row } from "./types.js";

/** @typedef {import("./types.js").Weight} Weight */
/** @typedef {import("./types.js").Scope} Scope */
/** @typedef {import("./tree.js").Tree} Tree */

/** As in profile/comparison.c. */
const NOISE_DEVIATIONS = 3;

/** A weight for each of many things, in one array. */
export class WeightList {
	/** @param {number} count */
	constructor(count) {
		this.cells = new Float64Array(4 * count);
	}

	/**
	 * @param {number} index
	 * @param {WeightList} list
	 * @param {number} from
	 */
	add(index, list, from) {
		for (let cell = 0; cell < 4; cell++)
			this.cells[4 * index + cell] += list.cells[4 * from + cell];
	}

	/** @param {number} index */
	has(index) {
		return this.cells[4 * index] + this.cells[4 * index + 2] > 0;
	}

	/**
	 * @param {number} index
	 * @returns {Weight}
	 */
	at(index) {
		const cells = this.cells, first = 4 * index;
		return {
			samples: cells[first],
			period: cells[first + 1],
			baseSamples: cells[first + 2],
			basePeriod: cells[first + 3],
		};
	}
}

/**
 * Calls `visit` with the position of each row that is in the scope.
 * @param {number[]} rows
 * @param {Scope} scope
 * @param {(at: number) => void} visit
 */
export function eachRow(rows, scope, visit) {
	const [first, last] = scope.range || [0, Infinity];
	for (let at = 0; at < rows.length; at += Row.size) {
		const slice = rows[at + Row.slice];
		if (rows[at + Row.event] === scope.event && scope.threads[rows[at + Row.thread]] &&
			slice >= first && slice <= last)
			visit(at);
	}
}

/** The samples of one scope, by node and by frame. */
export class Weights {
	/**
	 * @param {Tree} tree
	 * @param {Scope} scope
	 */
	constructor(tree, scope) {
		this.tree = tree;
		this.own = new WeightList(tree.size);
		this.total = new WeightList(tree.size);
		this.frameOwn = new WeightList(tree.frameCount);
		this.frameTotal = new WeightList(tree.frameCount);
		this.addSide(tree.data.subject.rows, scope, 0);
		if (tree.data.base)
			this.addSide(tree.data.base.rows, scope, 2);
		this.total.cells.set(this.own.cells);
		for (let node = tree.size - 1; node > 0; node--) {
			this.total.add(tree.parents[node], this.total, node);
			this.frameOwn.add(tree.frames[node], this.own, node);
			if (!tree.recursive[node])
				this.frameTotal.add(tree.frames[node], this.total, node);
		}
		this.whole = this.total.at(0);
	}

	/**
	 * @param {number[]} rows
	 * @param {Scope} scope
	 * @param {number} firstCell
	 */
	addSide(rows, scope, firstCell) {
		eachRow(rows, scope, at => {
			const cell = 4 * rows[at + Row.node] + firstCell;
			this.own.cells[cell] += rows[at + Row.samples];
			this.own.cells[cell + 1] += rows[at + Row.period];
		});
	}

	/**
	 * The samples with any of the frames on their stack, each counted once.
	 * @param {Uint8Array} frames a flag for each
	 */
	covering(frames) {
		const tree = this.tree, covered = new Uint8Array(tree.size), sum = new WeightList(1);
		for (let node = 1; node < tree.size; node++) {
			covered[node] = covered[tree.parents[node]] | frames[tree.frames[node]];
			if (covered[node])
				sum.add(0, this.own, node);
		}
		return sum.at(0);
	}
}

/**
 * The change from the base, from -1 (gone) to 1 (new); 0 if chance explains it. A count of samples
 * is a Poisson variable, and each stands for the mean period.
 * @param {Weight} weight
 */
export function significantChange({ samples, period, baseSamples, basePeriod }) {
	const variance = period ** 2 / (samples || 1) + basePeriod ** 2 / (baseSamples || 1);
	const change = period - basePeriod;
	return Math.abs(change) > NOISE_DEVIATIONS * Math.sqrt(variance) ? change / Math.max(period, basePeriod) : 0;
}
