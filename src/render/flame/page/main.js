import { Boxes } from "./boxes.js";
import { chosenThreads, fillEventMenu, fillThreadMenu, makeMatcher } from "./controls.js";
import { find, make, makeSwatch } from "./dom.js";
import { formatPeriod, formatSamples, formatShare, formatTime } from "./format.js";
import { Graph } from "./graph.js";
import { Palette } from "./palette.js";
import { Strip } from "./strip.js";
import { Table } from "./table.js";
import { showTooltip } from "./tooltip.js";
import { Tree } from "./tree.js";
import { Weights } from "./weights.js";

/** Holds the user's choices, and keeps each part of the page in step with them. */
class Page {
	/** @param {import("./types.js").Data} data */
	constructor(data) {
		this.data = data;
		this.tree = new Tree(data);
		this.eventMenu = find("event", HTMLSelectElement);
		this.sideMenu = find("side", HTMLSelectElement);
		this.search = find("search", HTMLInputElement);
		this.inverted = data.inverted;
		/** @type {[number, number] | null} */
		this.range = null;
		/** @type {number | null} */
		this.picked = null;

		find("notes", HTMLElement).append(find("recorded-notes", HTMLTemplateElement).content);
		fillEventMenu(data);
		fillThreadMenu(data, 0);
		this.sideMenu.hidden = !data.base;
		/** @type {import("./painter.js").Scene} */
		this.scene = {
			boxes: this.makeBoxes(new Weights(this.tree, this.scope())),
			palette: new Palette(this.tree, matchMedia("(prefers-color-scheme: dark)").matches),
			matches: null,
		};
		this.graph = new Graph(this.scene, {
			pointed: (box, x, y) => showTooltip(box, this.scene.boxes, this.countsTime, { x, y }),
			zoomed: () => this.showStatus(),
		});
		this.strip = new Strip(data, range => this.setRange(range));
		this.table = new Table(frame => this.pick(frame), () => this.change({}));
	}

	start() {
		find("title", HTMLElement).textContent = document.title;
		this.eventMenu.onchange = () => {
			fillThreadMenu(this.data, this.scope().event);
			this.reweigh();
		};
		find("thread", HTMLElement).onchange = () => this.reweigh();
		this.sideMenu.onchange = () => this.setInverted(this.inverted);
		this.search.oninput = () => this.setQuery(this.search.value);
		find("invert", HTMLElement).onclick = () => this.setInverted(!this.inverted);
		find("theme", HTMLElement).onclick = () => this.setDark(!this.scene.palette.dark);
		find("show-help", HTMLElement).onclick = () => find("help", HTMLDialogElement).showModal();
		find("reset", HTMLElement).onclick = () => {
			this.setRange(null);
			this.graph.zoomTo(this.scene.boxes.root);
		};
		matchMedia("(prefers-color-scheme: dark)").onchange = event => this.setDark(event.matches);
		document.onkeydown = event => this.press(event);
		this.setDark(this.scene.palette.dark);
		this.graph.scroller.focus();
	}

	/** @returns {import("./types.js").Scope} */
	scope() {
		const event = Math.max(this.eventMenu.selectedIndex, 0);
		return { event, threads: chosenThreads(this.data), range: this.range };
	}

	get countsTime() {
		return this.data.events.length > 0 && this.data.events[this.eventMenu.selectedIndex].countsTime;
	}

	/** @param {Weights} weights */
	makeBoxes(weights) {
		return new Boxes(weights, this.inverted, this.sideMenu.value === "base");
	}

	reweigh() {
		const scope = this.scope();
		this.strip.show(scope);
		this.change({ boxes: this.makeBoxes(new Weights(this.tree, scope)) });
	}

	/** @param {[number, number] | null} range */
	setRange(range) {
		this.range = range;
		this.reweigh();
	}

	/** @param {boolean} inverted */
	setInverted(inverted) {
		this.inverted = inverted;
		this.change({ boxes: this.makeBoxes(this.scene.boxes.weights) });
	}

	/** @param {boolean} dark */
	setDark(dark) {
		const palette = new Palette(this.tree, dark);
		document.documentElement.dataset.theme = dark ? "dark" : "light";
		find("legend", HTMLElement).replaceChildren(
			...palette.legend().map(({ name, colour }) => make("li", "", makeSwatch(colour), name)));
		this.strip.show(this.scope());
		this.change({ palette });
	}

	/** @param {string} query */
	setQuery(query) {
		const matcher = makeMatcher(query);
		this.search.value = query;
		this.picked = null;
		this.change({ matches: query ? this.flagFrames(frame => matcher(this.tree.name(frame))) : null });
	}

	/** @param {number} picked */
	pick(picked) {
		if (picked === this.picked) {
			this.setQuery("");
			return;
		}
		this.search.value = this.tree.shortName(picked);
		this.picked = picked;
		this.change({ matches: this.flagFrames(frame => frame === picked) });
	}

	/** @param {(frame: number) => boolean} test */
	flagFrames(test) {
		return new Uint8Array(this.tree.frameCount).map((_, frame) => Number(test(frame)));
	}

	/** @param {Partial<import("./painter.js").Scene>} changes */
	change(changes) {
		const { boxes, matches } = this.scene = { ...this.scene, ...changes };
		find("invert", HTMLElement).setAttribute("aria-pressed", String(this.inverted));
		find("matched", HTMLElement).textContent =
			matches && formatShare(boxes.widthOf(boxes.weights.covering(matches)), boxes.root.width);
		this.graph.show(this.scene);
		this.table.show(this.scene, this.picked);
		this.showSummary();
		this.showStatus();
	}

	showSummary() {
		const { events, texts, base } = this.data, { whole } = this.scene.boxes.weights;
		const parts = [formatSamples(whole.samples)];
		if (events.length > 0)
			parts.push(`${formatPeriod(whole.period, this.countsTime)} of ` +
				texts[events[this.eventMenu.selectedIndex].name]);
		if (base)
			parts.push(`before: ${formatPeriod(whole.basePeriod, this.countsTime)} in ${texts[base.title]}`);
		find("summary", HTMLElement).textContent = parts.join(" · ");
	}

	showStatus() {
		const { focus, goal, isZoomed } = this.graph, [start, length] = this.data.slices, parts = [];
		if (isZoomed)
			parts.push(`Zoomed to ${focus.parent ? `${this.tree.shortName(focus.frame)}, ` : ""}` +
				formatShare(goal.span, this.scene.boxes.root.width));
		if (this.range) {
			const from = this.range[0] * length, to = (this.range[1] + 1) * length;
			const option = [from, to - 1].map(end => ((start + end) / 1e9).toFixed(9)).join(",");
			parts.push(`${formatTime(from)} to ${formatTime(to)} (--time ${option})`);
		}
		find("status", HTMLElement).textContent = parts.join(" · ");
		find("reset", HTMLElement).hidden = parts.length === 0;
	}

	/** Undoes one choice, the slightest first. */
	escape() {
		this.graph.scroller.focus();
		if (this.scene.matches)
			this.setQuery("");
		else if (this.graph.isZoomed)
			this.graph.zoomTo(this.scene.boxes.root);
		else
			this.setRange(null);
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const { graph } = this;
		/** @type {Record<string, () => void>} */
		const inSearch = { Escape: () => this.escape(), Enter: () => graph.scroller.focus() };
		/** @type {Record<string, () => void>} */
		const elsewhere = {
			"Escape": () => this.escape(),
			"ArrowUp": () => graph.step(-1, 0),
			"ArrowDown": () => graph.step(1, 0),
			"ArrowLeft": () => graph.step(0, -1),
			"ArrowRight": () => graph.step(0, 1),
			"/": () => this.search.focus(),
			"i": () => this.setInverted(!this.inverted),
			"t": () => this.setDark(!this.scene.palette.dark),
			"?": () => find("help", HTMLDialogElement).showModal(),
		};
		if (!(event.target instanceof HTMLButtonElement))
			elsewhere.Enter = () => graph.zoomTo(graph.pointed);
		const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
		const action = (event.target === this.search ? inSearch : elsewhere)[key];
		if (!action || event.ctrlKey || event.metaKey || event.altKey ||
			event.target instanceof HTMLSelectElement || find("help", HTMLDialogElement).open)
			return;
		event.preventDefault();
		action();
	}
}

new Page(JSON.parse(find("data", HTMLScriptElement).text)).start();
