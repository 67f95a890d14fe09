import { abbreviate } from "./format.js";
import { Kind } from "./types.js";

/** @typedef {import("./boxes.js").Box} Box */

/**
 * @typedef {object} Scene
 * @property {import("./boxes.js").Boxes} boxes
 * @property {import("./palette.js").Palette} palette
 * @property {import("./search.js").Matches | null} matches during a search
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
const LEAST_LABEL = 30, PADDING = 4, LEAST_MARK = 3, UNDERLINE = 2;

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
		/** @type {Map<number, {x: number, y: number}>} Of thin boxes that are or lead to a match. */
		this.marks = new Map();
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
				if (child.width * this.scale < LEAST_MARK)
					this.markIfFound(child);
				if (child.width * this.scale < LEAST_BOX) {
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
		this.context.fillStyle = this.scene.palette.matchMark;
		for (const { x, y } of this.marks.values())
			this.context.fillRect(x, y, LEAST_MARK, ROW_HEIGHT - 1);
		return rows;
	}

	/**
	 * Marks are painted last, since they are wider than their boxes.
	 * @param {Box} box
	 */
	markIfFound(box) {
		const { matches } = this.scene;
		if (!matches)
			return;
		const { x, y, width } = this.rectangleOf(box), room = this.viewport.width;
		const isFound = matches.has(box) || (box.width * this.scale < LEAST_BOX && matches.widthBelow(box) > 0);
		if (isFound && width > 0 && this.isInSight(y))
			this.marks.set(box.depth * (room + 1) + Math.floor(x), { x: Math.min(x, room - LEAST_MARK), y });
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
		const isMatch = matches !== null && matches.has(box);
		const below = matches && !isMatch ? matches.widthBelow(box) : 0, isMuted = matches && !isMatch && !below;
		const filled = Math.max(width - 1, width * 0.85, LEAST_BOX / 2);
		context.globalAlpha = box.width > 1.0001 * this.viewport.span && !isMatch ? 0.55 : 1;
		context.fillStyle = isMatch ? palette.match : below ? palette.aboveMatch :
			isMuted ? palette.muted : palette.ofBox(box);
		context.fillRect(x, y, filled, ROW_HEIGHT - 1);
		const underlined = matches ? below : this.scene.boxes.showsWaits ? box.weight.waited : 0;
		if (underlined > 0) {
			context.fillStyle = matches ? palette.matchMark : palette.waiting;
			context.fillRect(x, y + ROW_HEIGHT - 1 - UNDERLINE,
				Math.min(Math.max(filled * underlined / box.width, LEAST_MARK), filled), UNDERLINE);
		}
		context.globalAlpha = 1;
		if (width < LEAST_LABEL)
			return;
		context.fillStyle = isMuted ? palette.faintText : palette.text;
		this.paintLabel(box.frame, x + PADDING, y + ROW_HEIGHT / 2 - 0.5, width - PADDING - 3);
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
