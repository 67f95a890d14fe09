import { beginDrawing, find } from "./dom.js";
import { LEAST_BOX, Painter, ROW_HEIGHT } from "./painter.js";

/** @typedef {import("./boxes.js").Box} Box */

/**
 * @typedef {object} GraphListener
 * @property {(box: Box | null, x: number, y: number) => void} pointed in the window's pixels
 * @property {() => void} zoomed
 */

const ZOOM_MILLISECONDS = 180, TRUNK_SHARE = 0.9, LEAST_VISITED = 40;

/** The graph on its canvas: zooming, scrolling and pointing. */
export class Graph {
	/**
	 * @param {import("./painter.js").Scene} scene
	 * @param {GraphListener} listener
	 */
	constructor(scene, listener) {
		this.scene = scene;
		this.listener = listener;
		this.canvas = find("graph", HTMLCanvasElement);
		this.scroller = find("scroller", HTMLElement);
		this.focus = scene.boxes.root;
		/** @type {Box | null} */
		this.pointed = null;
		/** The part that is in sight, or will be once the zoom has arrived. */
		this.goal = { start: 0, span: this.focus.width };
		this.origin = { ...this.goal, time: -Infinity };
		this.drawPending = false;
		/** @type {number | null} To scroll to, once the graph is high enough. */
		this.wantedRow = this.firstRowFor(this.focus);

		this.canvas.onpointermove = event => this.point(this.boxUnder(event), event.clientX, event.clientY);
		this.canvas.onpointerleave = () => this.point(null, 0, 0);
		this.canvas.onclick = event => this.zoomTo(this.boxUnder(event));
		this.canvas.addEventListener("wheel", event => this.turnWheel(event), { passive: false });
		this.scroller.onblur = () => this.point(null, 0, 0);
		this.scroller.onscroll = () => this.noteScroll();
		find("to-root", HTMLElement).onclick = () => this.scroller.scrollTo({ top: 0 });
		new ResizeObserver(() => this.redraw()).observe(this.scroller);
	}

	get isZoomed() {
		return this.goal.span < this.scene.boxes.root.width;
	}

	/** "DEPTH-START-SPAN": the row of the box that was zoomed into, and the part in sight. */
	get zoom() {
		const { start, span } = this.goal;
		return this.isZoomed ? [this.focus.depth, start, span].map(number => +number.toFixed(3)).join("-") : "";
	}

	/** What does not fit the boxes shows all of them. */
	set zoom(text) {
		const { boxes } = this.scene, [depth, start, span] = text.split("-").map(Number);
		const box = span > 0 && start + span <= boxes.root.width + 1 ? boxes.at(depth, start + span / 2, 0) : null;
		const fits = box && (depth === 0 || (box.start === start && box.width === span));
		this.focus = fits ? box : boxes.root;
		this.jump(fits ? start : 0, fits ? span : boxes.root.width);
		this.wantedRow = this.firstRowFor(this.focus);
	}

	/**
	 * Stays zoomed into the same frames, if the scene has them.
	 * @param {import("./painter.js").Scene} scene
	 */
	show(scene) {
		const before = this.scene.boxes, { boxes } = scene;
		this.scene = scene;
		if (boxes !== before) {
			this.focus = boxes.inverted === before.inverted ? boxes.counterpart(this.focus) : boxes.root;
			this.point(null, 0, 0);
			this.jump(this.focus.start, this.focus.width);
			if (boxes.inverted !== before.inverted)
				this.wantedRow = this.firstRowFor(this.focus);
		}
		this.redraw();
	}

	/**
	 * @param {number} start
	 * @param {number} span
	 */
	jump(start, span) {
		this.goal = { start, span };
		this.origin.time = -Infinity;
		this.listener.zoomed();
		this.redraw();
	}

	/** @param {Box | null} box */
	zoomTo(box) {
		if (!box)
			return;
		const { start, span } = this.viewport();
		this.focus = box;
		this.jump(box.start, box.width);
		this.wantedRow = this.firstRowFor(box);
		if (!matchMedia("(prefers-reduced-motion: reduce)").matches)
			this.origin = { start, span, time: performance.now() };
	}

	/**
	 * Runtimes put many frames above the first that branches. This is the row to scroll to so that
	 * those do not fill the window, or 0 if they do not.
	 * @param {Box} box
	 */
	firstRowFor(box) {
		const least = TRUNK_SHARE * box.width;
		for (let next; (next = this.scene.boxes.childrenOf(box).find(child => child.width >= least));)
			box = next;
		const rows = this.scroller.clientHeight / ROW_HEIGHT;
		return box.depth > rows / 2 ? box.depth - Math.floor(rows / 4) : 0;
	}

	noteScroll() {
		const button = find("to-root", HTMLElement), rows = Math.floor(this.scroller.scrollTop / ROW_HEIGHT);
		button.hidden = rows < 2;
		button.textContent = `↑ ${rows} more rows`;
		this.redraw();
	}

	/** @param {WheelEvent} event */
	turnWheel(event) {
		const zooms = event.ctrlKey || event.metaKey, { root } = this.scene.boxes;
		const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
		if (!zooms && !event.shiftKey && Math.abs(sideways) <= Math.abs(event.deltaY))
			return;
		event.preventDefault();
		const { start, span } = this.goal, width = this.canvas.clientWidth;
		const wanted = zooms ? span * 1.004 ** event.deltaY : span;
		const newSpan = Math.min(Math.max(wanted, root.width / 1e7), root.width);
		const shift = zooms ? (span - newSpan) * event.offsetX / width : span * sideways / width;
		this.focus = root;
		this.jump(Math.min(Math.max(start + shift, 0), root.width - newSpan), newSpan);
	}

	/** @param {MouseEvent} event */
	boxUnder(event) {
		const { start, span, top, width } = this.viewport();
		const depth = Math.floor((event.offsetY + top) / ROW_HEIGHT);
		return this.scene.boxes.at(depth, start + span * event.offsetX / width, LEAST_BOX * span / width);
	}

	/**
	 * @param {Box | null} box
	 * @param {number} x
	 * @param {number} y
	 */
	point(box, x, y) {
		if (box !== this.pointed)
			this.redraw();
		this.pointed = box;
		this.canvas.style.cursor = box ? "pointer" : "";
		this.listener.pointed(box, x, y);
	}

	/**
	 * Points to the parent, the widest child or a sibling, as the arrow keys do.
	 * @param {number} down -1, 0 or 1
	 * @param {number} right likewise
	 */
	step(down, right) {
		const { boxes } = this.scene, from = this.pointed || this.focus;
		const siblings = from.parent ? boxes.childrenOf(from.parent) : [from];
		const box = (down < 0 ? from.parent :
			down > 0 ? [...boxes.childrenOf(from)].sort((a, b) => b.width - a.width)[0] :
				siblings[siblings.indexOf(from) + right]) || from;
		this.pointTo(box);
	}

	/**
	 * Points to a box, zoomed in as little as makes it wide enough to read.
	 * @param {Box} box
	 */
	visit(box) {
		let around = box;
		while (around.parent && box.width * this.canvas.clientWidth >= LEAST_VISITED * around.parent.width)
			around = around.parent;
		this.zoomTo(around);
		this.pointTo(box);
	}

	/**
	 * Brings a box into sight, and gives the offset to which the graph will scroll.
	 * @param {Box} box
	 */
	reveal(box) {
		if (box.start >= this.goal.start + this.goal.span || box.start + box.width <= this.goal.start)
			this.zoomTo(box.parent);
		const { scrollTop, clientHeight } = this.scroller, y = box.depth * ROW_HEIGHT;
		const isInSight = y >= scrollTop && y + ROW_HEIGHT <= scrollTop + clientHeight;
		const scrolled = isInSight ? scrollTop :
			Math.max(y < scrollTop ? y - ROW_HEIGHT : y + 2 * ROW_HEIGHT - clientHeight, 0);
		this.wantedRow = scrolled / ROW_HEIGHT;
		this.redraw();
		return scrolled;
	}

	/** @param {Box} box */
	pointTo(box) {
		const scrolled = this.reveal(box), { goal } = this, y = box.depth * ROW_HEIGHT;
		const { left, top, width } = this.canvas.getBoundingClientRect();
		this.point(box, left + width * Math.max(box.start - goal.start, 0) / (goal.span || 1),
			top + y - scrolled + ROW_HEIGHT / 2);
	}

	/** @returns {import("./painter.js").Viewport & {isMoving: boolean}} */
	viewport() {
		const { goal, origin } = this;
		const remaining = Math.max(1 - (performance.now() - origin.time) / ZOOM_MILLISECONDS, 0) ** 3;
		return {
			start: goal.start + (origin.start - goal.start) * remaining,
			span: goal.span + (origin.span - goal.span) * remaining,
			top: this.scroller.scrollTop,
			width: this.canvas.clientWidth,
			height: this.scroller.clientHeight,
			isMoving: remaining > 0,
		};
	}

	redraw() {
		if (!this.drawPending)
			requestAnimationFrame(() => this.draw());
		this.drawPending = true;
	}

	/** The canvas is only as high as the window; the element around it gives the scroll bar. */
	draw() {
		const viewport = this.viewport();
		this.drawPending = false;
		this.canvas.style.height = `${viewport.height}px`;
		const painter = new Painter(beginDrawing(this.canvas), this.scene, viewport);
		const rows = painter.paint();
		if (this.pointed)
			painter.outline(this.pointed);
		const height = Math.max((rows + 1) * ROW_HEIGHT, viewport.height);
		find("extent", HTMLElement).style.height = `${height}px`;
		if (viewport.isMoving) {
			this.redraw();
		} else if (this.wantedRow !== null) {
			this.scroller.scrollTo({ top: this.wantedRow * ROW_HEIGHT });
			this.wantedRow = null;
		}
	}
}
