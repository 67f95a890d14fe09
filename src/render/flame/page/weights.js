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
	/**
	 * @param {number} count
	 * @param {Tree} tree only a comparison needs all cells
	 */
	constructor(count, tree) {
		this.stride = tree.data.base ? Cell.size : Cell.base;
		this.cells = new Float64Array(this.stride * count);
	}

	/**
	 * @param {number} index
	 * @param {WeightList} list
	 * @param {number} from
	 */
	add(index, list, from) {
		const { cells, stride } = this;
		for (let cell = 0; cell < stride; cell++)
			cells[stride * index + cell] += list.cells[stride * from + cell];
	}

	/** @param {number} index */
	has(index) {
		const { cells, stride } = this;
		return cells[stride * index] > 0 || (stride === Cell.size && cells[stride * index + Cell.base] > 0);
	}

	/**
	 * @param {number} index
	 * @param {boolean} ofBase
	 */
	period(index, ofBase) {
		return this.cells[this.stride * index + (ofBase ? Cell.base : 0) + Cell.period];
	}

	/**
	 * @param {number} index
	 * @returns {Weight}
	 */
	at(index) {
		const cells = this.cells, first = this.stride * index, compares = this.stride === Cell.size;
		return {
			samples: cells[first + Cell.samples],
			period: cells[first + Cell.period],
			waited: cells[first + Cell.waited],
			baseSamples: compares ? cells[first + Cell.base + Cell.samples] : 0,
			basePeriod: compares ? cells[first + Cell.base + Cell.period] : 0,
			variance: compares ? cells[first + Cell.variance] : 0,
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
		this.own = new WeightList(tree.fullSize, tree);
		this.total = new WeightList(tree.size, tree);
		/** As in `report`, a function's Self has the code that was inlined into it. */
		this.frameSelf = new WeightList(tree.frameCount, tree);
		this.frameTotal = new WeightList(tree.frameCount, tree);
		/** The part of each frame's Total that no node shows. */
		this.frameMerged = new WeightList(tree.frameCount, tree);
		[tree.data.subject, tree.data.base].forEach((side, index) => {
			if (!side)
				return;
			this.addRows(this.own, 0, side, index * Cell.base);
			this.addRows(this.own, tree.firstMergedEnd, side.mergedSelf, index * Cell.base);
			this.addRows(this.frameMerged, 0, side.mergedTotal, index * Cell.base);
		});
		this.frameTotal.cells.set(this.frameMerged.cells);
		this.sumNodes();
		this.whole = this.total.at(0);
	}

	/**
	 * @param {WeightList} list
	 * @param {number} firstIndex
	 * @param {import("./types.js").Rows} rows
	 * @param {number} firstCell
	 */
	addRows({ cells, stride }, firstIndex, rows, firstCell) {
		const { data } = this.tree;
		eachRow(data, rows, this.scope, ({ node, event, samples, period, at }) => {
			const start = stride * (firstIndex + node), first = start + firstCell;
			cells[first + Cell.samples] += samples;
			cells[first + Cell.period] += period;
			if (data.isWait[event])
				cells[first + Cell.waited] += period;
			if (data.base)
				cells[start + Cell.variance] += rows.variances[at / Row.size];
		});
	}

	sumNodes() {
		const { tree, own, total, frameSelf, frameTotal } = this;
		total.cells.set(own.cells.subarray(0, total.cells.length));
		for (let node = tree.size - 1; node > 0; node--) {
			total.add(tree.parents[node], total, node);
			if (tree.hosts[node] && own.has(node))
				frameSelf.add(tree.frames[tree.hosts[node]], own, node);
			if (!tree.recursive[node])
				frameTotal.add(tree.frames[node], total, node);
		}
		for (let node = tree.firstMergedEnd; node < tree.fullSize; node++)
			frameSelf.add(tree.frames[node], own, node);
	}

	/**
	 * Of a node and the code that was inlined into it.
	 * @param {number} host
	 */
	selfOf(host) {
		const { tree } = this, sum = new WeightList(1, tree), nodes = [host];
		for (const node of nodes) {
			sum.add(0, this.own, node);
			for (let child = tree.firstChildren[node]; child; child = tree.nextSiblings[child]) {
				if (tree.hosts[child] === host)
					nodes.push(child);
			}
		}
		return sum.at(0);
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
