import { Kind } from "./types.js";

/** The frame of the root, which stands for no code. */
export const NO_FRAME = -1;

/** The shape of all stacks, which no choice on the page changes. Parents precede their children. */
export class Tree {
	/** @param {import("./types.js").Data} data */
	constructor(data) {
		this.data = data;
		this.size = data.nodes.parents.length;
		this.frameCount = data.frames.length / 2;
		/** The frame of the nodes that stand for merged callees; no node has it if there are none. */
		this.merged = this.frameCount - Number(data.hasMerged);
		/**
		 * The inverted graph begins with the function in which each merged stack ends. So after the
		 * nodes of the stacks comes one for all that is merged, with a child for each frame.
		 */
		this.firstMergedEnd = this.size + 1;
		this.fullSize = data.hasMerged ? this.firstMergedEnd + this.frameCount : this.size;
		this.parents = new Int32Array(this.fullSize).fill(this.size, this.firstMergedEnd);
		this.frames = new Int32Array(this.fullSize).fill(this.merged, this.size);
		this.parents.set(data.nodes.parents);
		this.frames.set(data.nodes.frames);
		for (let node = this.firstMergedEnd; node < this.fullSize; node++)
			this.frames[node] = node - this.firstMergedEnd;
		/** The root is nobody's child, so 0 ends these lists. */
		this.firstChildren = new Int32Array(this.size);
		this.nextSiblings = new Int32Array(this.size);
		/** By node: the function whose machine code it is. That is itself, unless it was inlined. */
		this.hosts = new Int32Array(this.size);
		for (let node = 1; node < this.size; node++) {
			const parent = this.parents[node];
			this.hosts[node] = this.kind(this.frames[node]) === Kind.inlined ? this.hosts[parent] : node;
			this.nextSiblings[node] = this.firstChildren[parent];
			this.firstChildren[parent] = node;
		}
		this.recursive = this.findRecursion();
	}

	/** For each node, whether its frame is also among its callers. */
	findRecursion() {
		const recursive = new Uint8Array(this.size);
		const open = new Int32Array(this.frameCount);
		for (let node = this.firstChildren[0]; node;) {
			recursive[node] = Number(open[this.frames[node]]++ > 0);
			let next = this.firstChildren[node];
			for (; !next && node; node = this.parents[node]) {
				open[this.frames[node]]--;
				next = this.nextSiblings[node];
			}
			node = next;
		}
		return recursive;
	}

	/** @param {number} frame */
	name(frame) {
		return frame === NO_FRAME ? "all" : this.data.texts[this.data.frames[2 * frame]];
	}

	/** @param {number} frame */
	shortName(frame) {
		return this.data.shortNames[frame] || this.name(frame);
	}

	/** @param {number} frame */
	kind(frame) {
		return frame === NO_FRAME ? Kind.heading : this.data.frames[2 * frame + 1];
	}

	/**
	 * Tells a frame from all others, also in a page that is made again.
	 * @param {number} frame
	 */
	key(frame) {
		return `${this.kind(frame)}:${this.name(frame)}`;
	}

	/**
	 * The object and the busiest source line of a node; "" for what is not known.
	 * @param {number} node
	 */
	place(node) {
		const { nodes, places, texts } = this.data;
		const at = node < this.size ? 3 * (nodes.places[node] - 1) : -1;
		if (at < 0)
			return { object: "", line: "" };
		const file = texts[places[at + 1]], line = places[at + 2];
		return { object: texts[places[at]], line: file && line ? `${file}:${line}` : file };
	}
}
