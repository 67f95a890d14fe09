import { abbreviate } from "./format.js";
import { Kind } from "./types.js";

/** @typedef {import("./boxes.js").Box} Box */

/**
 * @typedef {object} Scene
 * @property {import("./boxes.js").Boxes} boxes
 * @property {import("./palette.js").Palette} palette
 * @property {Uint8Array | null} matches a flag for each frame, during a search
 */

/**
 * What of a scene is in sight.
 * @typedef {object} Viewport
 * @property {number} start in the boxes' unit
 * @property {number} span likewise
 * @property {number} top in pixels, like the rest
 * @property {number} width
 * @property {number} height
 */

export const ROW_HEIGHT = 18, LEAST_BOX = 1;
const LEAST_LABEL = 30, PADDING = 4;

/** Draws one picture of a scene. Its cost follows the pixels in sight, not the number of boxes. */
export class Painter {
	/**
	 * @param {CanvasRenderingContext2D} context
	 * @param {Scene} scene
	 * @param {Viewport} viewport
	 */
	constructor(context, scene, viewport) {
		this.context = context;
		this.scene = scene;
		this.viewport = viewport;
		this.scale = viewport.width / (viewport.span || 1);
		this.font = `11.5px ${getComputedStyle(document.body).fontFamily}`;
		this.italic = false;
		context.font = this.font;
		context.textBaseline = "middle";
	}

	/**
	 * In pixels, cut to the viewport's sides.
	 * @param {{start: number, width: number, depth: number}} box
	 */
	rectangleOf({ start, width, depth }) {
		const left = (start - this.viewport.start) * this.scale;
		const x = Math.max(left, 0), right = Math.min(left + width * this.scale, this.viewport.width);
		return { x, y: depth * ROW_HEIGHT - this.viewport.top, width: right - x };
	}

	/** Gives the number of rows, which may reach below the viewport. */
	paint() {
		const { boxes } = this.scene, pending = [boxes.root];
		let rows = 0;
		for (let box; (box = pending.pop());) {
			rows = Math.max(rows, box.depth + 1);
			this.paintBox(box);
			const crowd = { start: 0, width: 0, depth: box.depth + 1 };
			for (const child of boxes.childrenOf(box)) {
				if (child.width * this.scale < LEAST_BOX && !this.isMatch(child)) {
					crowd.start = crowd.width ? crowd.start : child.start;
					crowd.width += child.width;
					continue;
				}
				this.paintCrowd(crowd);
				const { width } = this.rectangleOf(child);
				if (width >= LEAST_BOX / 2)
					pending.push(child);
				else if (width > 0)
					this.paintBox(child);
			}
			this.paintCrowd(crowd);
		}
		return rows;
	}

	/** @param {Box} box */
	isMatch(box) {
		return this.scene.matches !== null && this.scene.matches[box.frame] === 1;
	}

	/** @param {number} y */
	isInSight(y) {
		return y > -ROW_HEIGHT && y < this.viewport.height;
	}

	/**
	 * Marks a run of boxes that are too thin to draw, so that it does not pass for own time, and
	 * empties it.
	 * @param {{start: number, width: number, depth: number}} crowd
	 */
	paintCrowd(crowd) {
		const { x, y, width } = this.rectangleOf(crowd);
		crowd.width = 0;
		if (width < LEAST_BOX / 2 || !this.isInSight(y))
			return;
		this.context.fillStyle = this.scene.palette.crowd;
		this.context.fillRect(x, y, width, ROW_HEIGHT - 1);
	}

	/** @param {Box} box */
	paintBox(box) {
		const { context, scene: { palette, matches } } = this, { x, y, width } = this.rectangleOf(box);
		if (!this.isInSight(y))
			return;
		const isMatch = this.isMatch(box), isMuted = matches !== null && !isMatch;
		context.globalAlpha = box.width > 1.0001 * this.viewport.span && !isMatch ? 0.55 : 1;
		context.fillStyle = isMatch ? palette.match : isMuted ? palette.muted : palette.ofBox(box);
		context.fillRect(x, y, Math.max(width - 1, width * 0.85, LEAST_BOX / 2), ROW_HEIGHT - 1);
		context.globalAlpha = 1;
		if (width < LEAST_LABEL)
			return;
		context.fillStyle = isMuted ? palette.faintText : palette.text;
		this.paintLabel(box.frame, x + PADDING, y + ROW_HEIGHT / 2, width - PADDING - 3);
	}

	/**
	 * @param {number} frame
	 * @param {number} x
	 * @param {number} y
	 * @param {number} room
	 */
	paintLabel(frame, x, y, room) {
		const { context } = this, { tree } = this.scene.boxes;
		if (this.italic !== (tree.kind(frame) === Kind.inlined)) {
			this.italic = !this.italic;
			context.font = this.italic ? `italic ${this.font}` : this.font;
		}
		let name = tree.shortName(frame), needed = context.measureText(name).width;
		for (let shorter; needed > room && (shorter = abbreviate(name));) {
			name = shorter;
			needed = context.measureText(name).width;
		}
		const kept = Math.floor(name.length * (room - 9) / needed);
		context.fillText(needed <= room ? name : `${name.slice(0, kept)}…`, x, y, room);
	}

	/** @param {Box} box */
	outline(box) {
		const { x, y, width } = this.rectangleOf(box);
		if (width <= 0)
			return;
		this.context.strokeStyle = this.scene.palette.text;
		this.context.lineWidth = 1.5;
		this.context.strokeRect(x + 0.75, y + 0.75, Math.max(width - 2.5, 0.5), ROW_HEIGHT - 2.5);
	}
}
