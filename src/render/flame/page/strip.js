import { beginDrawing, find, themeColour } from "./dom.js";
import { formatTime } from "./format.js";
import { Row } from "./types.js";
import { eachRow } from "./weights.js";

const AXIS_HEIGHT = 17, LEAST_TICK_GAP = 90, LEAST_DRAG = 3;

/** The samples over time. Dragging selects a range, and a click selects all again. */
export class Strip {
	/**
	 * @param {import("./types.js").Data} data
	 * @param {(range: [number, number] | null) => void} select
	 */
	constructor(data, select) {
		this.data = data;
		this.canvas = find("strip", HTMLCanvasElement);
		this.sliceLength = data.slices[1];
		this.periods = new Float64Array(data.slices[2]);
		/** @type {[number, number] | null} */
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
		new ResizeObserver(() => this.draw()).observe(this.canvas);
	}

	/**
	 * @param {number} x
	 * @returns {[number, number] | null}
	 */
	rangeTo(x) {
		const count = this.periods.length;
		const [a, b] = [this.anchor, x].map(end =>
			Math.min(Math.max(Math.floor(end / this.canvas.clientWidth * count), 0), count - 1));
		return Math.abs(x - this.anchor) < LEAST_DRAG ? null : [Math.min(a, b), Math.max(a, b)];
	}

	/** @param {import("./types.js").Scope} scope */
	show(scope) {
		const { rows } = this.data.subject;
		this.range = scope.range;
		this.periods.fill(0);
		eachRow(rows, { ...scope, range: null }, at => {
			this.periods[rows[at + Row.slice]] += rows[at + Row.period];
		});
		this.draw();
	}

	draw() {
		const context = beginDrawing(this.canvas), height = this.canvas.clientHeight - AXIS_HEIGHT;
		const step = this.canvas.clientWidth / this.periods.length, most = Math.max(...this.periods, 1);
		const [first, last] = this.range || [0, Infinity];
		const inside = themeColour("bar"), outside = themeColour("line");
		this.periods.forEach((period, slice) => {
			const bar = period > 0 ? Math.max(height * period / most, 1) : 0;
			context.fillStyle = slice >= first && slice <= last ? inside : outside;
			context.fillRect(slice * step, height - bar, step > 3 ? step - 1 : step, bar);
		});
		if (this.range) {
			context.strokeStyle = themeColour("accent");
			context.strokeRect(first * step + 0.5, 0.5, (last - first + 1) * step - 1, height);
		}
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
