import { Kind } from "./types.js";

/** The frame of the root, which stands for no code. */
export const NO_FRAME = -1;

/** The shape of all stacks, which no choice on the page changes. Parents precede their children. */
export class Tree {
	/** @param {import("./types.js").Data} data */
	constructor(data) {
		this.data = data;
		this.size = data.nodes.length / 3;
		this.frameCount = data.frames.length / 2;
		this.parents = new Int32Array(this.size);
		this.frames = new Int32Array(this.size).fill(NO_FRAME);
		/** The root is nobody's child, so 0 ends these lists. */
		this.firstChildren = new Int32Array(this.size);
		this.nextSiblings = new Int32Array(this.size);
		/** By node: the function whose machine code it is. That is itself, unless it was inlined. */
		this.hosts = new Int32Array(this.size);
		for (let node = 1; node < this.size; node++) {
			const parent = node - data.nodes[3 * node];
			this.parents[node] = parent;
			this.frames[node] = data.nodes[3 * node + 1];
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
		const at = 3 * (nodes[3 * node + 2] - 1);
		if (at < 0)
			return { object: "", line: "" };
		const file = texts[places[at + 1]], line = places[at + 2];
		return { object: texts[places[at]], line: file && line ? `${file}:${line}` : file };
	}
}
