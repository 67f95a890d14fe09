import { beginDrawing, find, themeColour } from "./dom.js";
import { formatTime } from "./format.js";
import { eachRow } from "./scope.js";

/** @typedef {import("./types.js").Range} Range */

const AXIS_HEIGHT = 17, LEAST_TICK_GAP = 90, LEAST_DRAG = 3, KEY_STEPS = 20;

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
		/** The part of each period that was off the CPU, where the rest was on it. */
		this.waited = new Float64Array(data.slices.count);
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
		this.waited.fill(0);
		eachRow(data, data.subject, { ...scope, range: null }, ({ event, from, to, period }) => {
			for (let slice = Math.floor(from / sliceLength); slice * sliceLength < to; slice++) {
				const inside = Math.min(to, (slice + 1) * sliceLength) - Math.max(from, slice * sliceLength);
				this.periods[slice] += period * inside / (to - from);
				if (isMixed && data.isWait[event])
					this.waited[slice] += period * inside / (to - from);
			}
		});
		this.draw();
	}

	draw() {
		const context = beginDrawing(this.canvas), height = this.canvas.clientHeight - AXIS_HEIGHT;
		const step = this.canvas.clientWidth / this.periods.length, most = Math.max(...this.periods, 1);
		const [first, last] = this.range || [0, Infinity];
		/** @type {[string, Float64Array][]} */
		const layers = [
			["waiting", this.periods.map((period, slice) => this.waited[slice] && period)],
			["bar", this.periods.map((period, slice) => period - this.waited[slice])],
		];
		for (const [colour, periods] of layers) {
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
