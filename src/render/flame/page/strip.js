import { beginDrawing, find, make, makeSwatch, themeColour } from "./dom.js";
import { formatTime } from "./format.js";
import { eachRow } from "./scope.js";

/** @typedef {import("./types.js").Range} Range */

const AXIS_HEIGHT = 17, LEAST_TICK_GAP = 90, LEAST_DRAG = 3, KEY_STEPS = 20;

/** The parts of wall time, from the bottom of a bar, with their colours in style.css. */
const STATES = [
	{ name: "running", colour: "bar" },
	{ name: "waiting for a CPU", colour: "runnable" },
	{ name: "blocked", colour: "waiting" },
];
const RUNNING = 0, RUNNABLE = 1, BLOCKED = 2;

/** The period over time. Dragging selects a range, and a click selects all again. */
export class Strip {
	/**
	 * @param {import("./types.js").Data} data
	 * @param {(range: Range | null) => void} select
	 */
	constructor(data, select) {
		this.data = data;
		this.canvas = find("strip", HTMLCanvasElement);
		this.sliceLength = data.slices.length;
		this.periods = new Float64Array(data.slices.count);
		/** By state, its part of each period. Any measure but wall time has only the first. */
		this.parts = STATES.map(() => new Float64Array(data.slices.count));
		this.runnableEvents = data.measures.find(({ name }) => data.texts[name] === "runnable-time")?.events;
		/** @type {Range | null} */
		this.range = null;
		this.anchor = 0;

		find("timeline", HTMLElement).hidden = this.periods.length < 2 || Boolean(data.base);
		this.canvas.onpointerdown = event => {
			this.anchor = event.offsetX;
			this.canvas.setPointerCapture(event.pointerId);
		};
		this.canvas.onpointermove = event => {
			if (!this.canvas.hasPointerCapture(event.pointerId))
				return;
			this.range = this.rangeTo(event.offsetX);
			this.draw();
		};
		this.canvas.onpointerup = event => select(this.rangeTo(event.offsetX));
		this.canvas.onkeydown = event => {
			if ((event.key !== "ArrowLeft" && event.key !== "ArrowRight") || event.altKey || event.metaKey)
				return;
			event.preventDefault();
			select(this.rangeAfterKey(event.key === "ArrowLeft" ? -1 : 1, event.shiftKey));
		};
		new ResizeObserver(() => this.draw()).observe(this.canvas);
	}

	/**
	 * @param {number} x
	 * @returns {Range | null}
	 */
	rangeTo(x) {
		const count = this.periods.length;
		const [a, b] = [this.anchor, x].map(end =>
			Math.min(Math.max(Math.floor(end / this.canvas.clientWidth * count), 0), count - 1));
		return Math.abs(x - this.anchor) < LEAST_DRAG ? null : [Math.min(a, b), Math.max(a, b)];
	}

	/**
	 * @param {number} direction 1 or -1
	 * @param {boolean} resizes whether only the range's end moves
	 * @returns {Range}
	 */
	rangeAfterKey(direction, resizes) {
		const count = this.periods.length, step = Math.ceil(count / KEY_STEPS);
		if (!this.range)
			return direction > 0 ? [0, step - 1] : [count - step, count - 1];
		const [first, last] = this.range;
		const shift = Math.min(Math.max(direction * step, resizes ? first - last : -first), count - 1 - last);
		return [resizes ? first : first + shift, last + shift];
	}

	/** @param {import("./types.js").Scope} scope */
	show(scope) {
		const { data, sliceLength } = this, isMixed = scope.measure.events.some(event => !data.isWait[event]);
		this.range = scope.range;
		this.periods.fill(0);
		this.parts.forEach(part => part.fill(0));
		eachRow(data, data.subject, { ...scope, range: null }, ({ event, from, to, period }) => {
			const state = !isMixed || !data.isWait[event] ? RUNNING :
				this.runnableEvents?.includes(event) ? RUNNABLE : BLOCKED;
			for (let slice = Math.floor(from / sliceLength); slice * sliceLength < to; slice++) {
				const inside = Math.min(to, (slice + 1) * sliceLength) - Math.max(from, slice * sliceLength);
				this.periods[slice] += period * inside / (to - from);
				this.parts[state][slice] += period * inside / (to - from);
			}
		});
		this.showStates(isMixed && scope.measure.events.some(event => data.isWait[event]));
		this.draw();
	}

	/** @param {boolean} isWallTime */
	showStates(isWallTime) {
		const [first, last] = this.range || [0, this.periods.length];
		const times = this.parts.map(part => part.slice(first, last + 1).reduce((sum, time) => sum + time, 0));
		const items = STATES.map(({ name, colour }, state) =>
			make("li", "", makeSwatch(themeColour(colour)), `${name} ${formatTime(Math.round(times[state]))}`));
		find("states", HTMLElement).replaceChildren(
			...items.filter((_, state) => isWallTime && (state !== RUNNABLE || this.runnableEvents)));
	}

	draw() {
		const context = beginDrawing(this.canvas), height = this.canvas.clientHeight - AXIS_HEIGHT;
		const step = this.canvas.clientWidth / this.periods.length, most = Math.max(...this.periods, 1);
		const [first, last] = this.range || [0, Infinity];
		// Each state is drawn with those below it, which then cover their own part.
		for (let state = BLOCKED; state >= RUNNING; state--) {
			const { colour } = STATES[state], upTo = this.parts.slice(0, state + 1);
			const periods = this.parts[state].map((period, slice) =>
				period && upTo.reduce((sum, part) => sum + part[slice], 0));
			const inside = themeColour(colour), outside = themeColour("line");
			periods.forEach((period, slice) => {
				const bar = period > 0 ? Math.max(height * period / most, 1) : 0;
				context.fillStyle = slice >= first && slice <= last ? inside : outside;
				context.fillRect(slice * step, height - bar, step > 3 ? step - 1 : step, bar);
			});
		}
		if (this.range) {
			context.strokeStyle = themeColour("accent");
			context.strokeRect(first * step + 0.5, 0.5, (last - first + 1) * step - 1, height);
		}
		if (step > 0)
			this.drawAxis(context, height, step / this.sliceLength);
	}

	/**
	 * @param {CanvasRenderingContext2D} context
	 * @param {number} y
	 * @param {number} scale pixels for a nanosecond
	 */
	drawAxis(context, y, scale) {
		const least = LEAST_TICK_GAP / scale, power = 10 ** Math.floor(Math.log10(least));
		const gap = power * ([1, 2, 5].find(factor => factor * power >= least) || 10);
		context.fillStyle = themeColour("faint");
		context.font = `10px ${getComputedStyle(document.body).fontFamily}`;
		for (let time = 0; time * scale < this.canvas.clientWidth - LEAST_TICK_GAP / 2; time += gap) {
			context.fillRect(Math.round(time * scale), y, 1, 4);
			context.fillText(formatTime(time), time * scale + 4, y + 12);
		}
	}
}
