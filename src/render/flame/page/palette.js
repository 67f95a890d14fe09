import { KIND_NAMES } from "./types.js";
import { significantChange } from "./weights.js";

/** By kind: the first and last hue, the saturation, and the lightness in each theme. */
const KIND_SHADES = [
	[14, 42, 92, 69, 40],
	[22, 44, 84, 84, 27],
	[200, 216, 76, 75, 40],
	[95, 150, 52, 67, 32],
	[165, 185, 55, 66, 30],
	[28, 38, 10, 78, 30],
	[292, 292, 55, 76, 40],
	[218, 218, 18, 89, 22],
	[52, 52, 30, 80, 27],
];

/** Colours depend on a frame's name alone, so a function looks the same wherever it is. */
export class Palette {
	/**
	 * @param {import("./tree.js").Tree} tree
	 * @param {boolean} dark
	 */
	constructor(tree, dark) {
		this.tree = tree;
		this.dark = dark;
		this.text = dark ? "#f6f2ee" : "#24190f";
		this.faintText = dark ? "#8a93a0" : "#7d858f";
		this.muted = dark ? "#252a33" : "#eceef1";
		this.crowd = dark ? "#3a414d" : "#d5d9df";
		this.match = dark ? "#7a4fe0" : "#c2a5ff";
		this.aboveMatch = dark ? "#352d52" : "#ebe3fd";
		this.matchMark = dark ? "#b99aff" : "#7c3aed";
		this.waiting = dark ? "#6f9fd8" : "#3f6fae";
		this.kinds = new Set(tree.data.frames.filter((_, index) => index % 2 === 1));
		/** @type {Map<number, string>} */
		this.byFrame = new Map();
	}

	/**
	 * @param {number} kind
	 * @param {number} position within the kind's hues, from 0 to 1
	 */
	ofKind(kind, position) {
		const [from, to, saturation, light, dark] = KIND_SHADES[kind];
		const hue = from + (to - from) * position * (this.dark ? 0.7 : 1);
		return `hsl(${hue} ${saturation * (this.dark ? 0.72 : 1)}% ${this.dark ? dark : light}%)`;
	}

	/** @param {number} frame */
	ofFrame(frame) {
		let colour = this.byFrame.get(frame);
		if (!colour) {
			let hash = 0;
			for (const character of this.tree.shortName(frame))
				hash = Math.imul(hash ^ character.charCodeAt(0), 0x9e3779b1);
			colour = this.ofKind(this.tree.kind(frame), (hash >>> 0) / 2 ** 32);
			this.byFrame.set(frame, colour);
		}
		return colour;
	}

	/** @param {number} change as significantChange() gives it */
	ofChange(change) {
		if (change === 0)
			return this.dark ? "#363c46" : "#e2e4e8";
		const strength = Math.min(1, 1.5 * Math.abs(change)), hue = change > 0 ? 8 : 212;
		return this.dark ? `hsl(${hue} ${30 + 35 * strength}% ${27 + 19 * strength}%)` :
			`hsl(${hue} 82% ${89 - 24 * strength}%)`;
	}

	/** @param {import("./boxes.js").Box} box */
	ofBox(box) {
		return this.tree.data.base ? this.ofChange(significantChange(box.weight)) : this.ofFrame(box.frame);
	}

	/**
	 * What the colours that occur mean.
	 * @param {import("./boxes.js").Boxes} boxes
	 */
	legend({ showsWaits }) {
		if (this.tree.data.base)
			return [
				{ name: "grew", colour: this.ofChange(0.6) },
				{ name: "shrank", colour: this.ofChange(-0.6) },
				{ name: "within sampling noise", colour: this.ofChange(0) },
			];
		return KIND_NAMES.map((name, kind) => ({ name, colour: this.ofKind(kind, 0.5) }))
			.filter((_, kind) => this.kinds.has(kind))
			.concat(showsWaits ? [{ name: "underline: waiting", colour: this.waiting }] : []);
	}
}
