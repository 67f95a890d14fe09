import { eachRow } from "./scope.js";
import { Row } from "./types.js";

/** @typedef {import("./types.js").Weight} Weight */
/** @typedef {import("./types.js").Scope} Scope */
/** @typedef {import("./tree.js").Tree} Tree */

/** As in profile/comparison.c. */
const NOISE_DEVIATIONS = 3;

/** The cells of a weight: those of the subject, then the same of the base, and last one of both. */
const Cell = { samples: 0, period: 1, waited: 2, base: 3, variance: 6, size: 7 };

/** A weight for each of many things, in one array. */
export class WeightList {
	/** @param {number} count */
	constructor(count) {
		this.cells = new Float64Array(Cell.size * count);
	}

	/**
	 * @param {number} index
	 * @param {WeightList} list
	 * @param {number} from
	 */
	add(index, list, from) {
		for (let cell = 0; cell < Cell.size; cell++)
			this.cells[Cell.size * index + cell] += list.cells[Cell.size * from + cell];
	}

	/** @param {number} index */
	has(index) {
		return this.cells[Cell.size * index] + this.cells[Cell.size * index + Cell.base] > 0;
	}

	/**
	 * @param {number} index
	 * @returns {Weight}
	 */
	at(index) {
		const cells = this.cells, first = Cell.size * index;
		return {
			samples: cells[first + Cell.samples],
			period: cells[first + Cell.period],
			waited: cells[first + Cell.waited],
			baseSamples: cells[first + Cell.base + Cell.samples],
			basePeriod: cells[first + Cell.base + Cell.period],
			variance: cells[first + Cell.variance],
		};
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
		this.scope = scope;
		/** Of the stacks that end in each node. */
		this.own = new WeightList(tree.size);
		/** As in `report`, a function's Self has the code that was inlined into it. */
		this.self = new WeightList(tree.size);
		this.total = new WeightList(tree.size);
		this.frameSelf = new WeightList(tree.frameCount);
		this.frameTotal = new WeightList(tree.frameCount);
		this.addSide(tree.data.subject, 0);
		if (tree.data.base)
			this.addSide(tree.data.base, Cell.base);
		this.total.cells.set(this.own.cells);
		for (let node = tree.size - 1; node > 0; node--) {
			this.total.add(tree.parents[node], this.total, node);
			this.self.add(tree.hosts[node], this.own, node);
			this.frameSelf.add(tree.frames[node], this.self, node);
			if (!tree.recursive[node])
				this.frameTotal.add(tree.frames[node], this.total, node);
		}
		this.whole = this.total.at(0);
	}

	/**
	 * @param {import("./types.js").Side} side
	 * @param {number} firstCell
	 */
	addSide(side, firstCell) {
		const { data } = this.tree, { cells } = this.own;
		eachRow(data, side, this.scope, ({ node, event, samples, period, at }) => {
			const first = Cell.size * node + firstCell;
			cells[first + Cell.samples] += samples;
			cells[first + Cell.period] += period;
			if (data.isWait[event])
				cells[first + Cell.waited] += period;
			if (data.base)
				cells[Cell.size * node + Cell.variance] += side.variances[at / Row.size];
		});
	}
}

/**
 * The change from the base, from -1 (gone) to 1 (new); 0 if chance explains it.
 * @param {Weight} weight
 */
export function significantChange({ period, basePeriod, variance }) {
	const change = period - basePeriod;
	return Math.abs(change) > NOISE_DEVIATIONS * Math.sqrt(variance) ? change / Math.max(period, basePeriod) : 0;
}
