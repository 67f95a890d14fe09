import { Address, DEFAULT_VIEW } from "./address.js";
import { Boxes } from "./boxes.js";
import { find, make, makeSwatch } from "./dom.js";
import { formatShare } from "./format.js";
import { Graph } from "./graph.js";
import { Palette } from "./palette.js";
import { parseRange } from "./scope.js";
import { Matches, makePatternTest, makeTextTest } from "./search.js";
import { copyOptions, showStatus, showSummary } from "./status.js";
import { Strip } from "./strip.js";
import { Table } from "./table.js";
import { ThreadMenu } from "./threads.js";
import { showTooltip } from "./tooltip.js";
import { Tree } from "./tree.js";
import { unpack } from "./unpack.js";
import { Weights } from "./weights.js";

/** @typedef {import("./address.js").View} View */
/** @typedef {import("./painter.js").Scene} Scene */

const SYSTEM_IS_DARK = matchMedia("(prefers-color-scheme: dark)");

/** Holds the view. Controls only ask to change it, and are then set from it like all else. */
class Page {
	/** @param {import("./types.js").Data} data */
	constructor(data) {
		this.data = data;
		this.tree = new Tree(data);
		this.address = new Address();
		this.view = this.address.read();
		this.eventMenu = find("event", HTMLSelectElement);
		this.sideMenu = find("side", HTMLSelectElement);
		this.search = find("search", HTMLInputElement);
		this.threadMenu = new ThreadMenu(this.tree, choice => this.change(choice));
		this.strip = new Strip(data, range => this.change({ range: range ? range.join("-") : "" }));
		this.table = new Table(frame => this.pick(frame), sort => this.change({ sort }));
		/** Why the search is not a regular expression. */
		this.searchFault = "";
		/** @type {Scene | null} */
		this.shown = null;

		find("title", HTMLElement).textContent = document.title;
		find("notes", HTMLElement).append(find("recorded-notes", HTMLTemplateElement).content);
		this.eventMenu.append(...data.measures.map(measure => new Option(data.texts[measure.name])));
		this.eventMenu.hidden = data.measures.length < 2;
		this.sideMenu.hidden = !data.base;
		this.scene = this.makeScene(null, DEFAULT_VIEW);
		this.graph = new Graph(this.scene, {
			pointed: (box, x, y) => showTooltip(box, this.scene.boxes, { x, y }),
			zoomed: () => this.noteZoom(),
		});
	}

	start() {
		const { data, eventMenu, search } = this;
		eventMenu.onchange = () => this.change({ event: data.texts[data.measures[eventMenu.selectedIndex].name] });
		this.sideMenu.onchange = () => this.change({ widths: this.sideMenu.value });
		search.oninput = () => this.change({ search: search.value, row: "" });
		for (const [id, action] of Object.entries({
			"invert": () => this.invert(),
			"regex": () => this.change({ regex: this.view.regex ? "" : "1", row: "" }),
			"next": () => this.stepToMatch(1),
			"theme": () => this.switchTheme(),
			"show-help": () => find("help", HTMLDialogElement).showModal(),
			"copy": copyOptions,
			"reset": () => {
				this.change({ range: "" });
				this.graph.zoomTo(this.scene.boxes.root);
			},
		}))
			find(id, HTMLElement).onclick = action;
		SYSTEM_IS_DARK.onchange = () => this.change({});
		document.onkeydown = event => this.press(event);
		window.onhashchange = () => this.restore();
		this.restore();
		this.graph.scroller.focus();
	}

	restore() {
		const view = this.address.read();
		this.change(view);
		this.graph.zoom = view.zoom;
	}

	/** @param {Partial<View>} changes */
	change(changes) {
		const before = this.view;
		this.view = { ...before, ...changes };
		const { boxes, palette } = this.scene = this.makeScene(this.scene, before), { scope } = boxes.weights;
		this.showControls();
		this.graph.show(this.scene);
		this.table.show(this.scene, this.view);
		showSummary(boxes.weights);
		// These two read every row, which is too slow for each letter of a search.
		if (boxes !== this.shown?.boxes || palette !== this.shown?.palette) {
			this.threadMenu.show(boxes.baseWidths && this.data.base || this.data.subject, scope, this.view);
			this.strip.show(scope);
		}
		this.shown = this.scene;
		this.noteZoom();
	}

	noteZoom() {
		this.view.zoom = this.graph.zoom;
		this.address.write(this.view);
		showStatus(this.graph);
	}

	/** @returns {import("./types.js").Scope} */
	makeScope() {
		const { measures, texts } = this.data, { view } = this;
		return {
			measure: measures.find(measure => texts[measure.name] === view.event) || measures[0] ||
				{ name: 0, countsTime: false, events: [], option: "" },
			threads: this.threadMenu.flag(view),
			range: parseRange(this.data, view.range),
		};
	}

	/**
	 * Keeps each part of the old scene that the view's changes leave as it is.
	 * @param {Scene | null} old
	 * @param {View} before the view of the old scene
	 * @returns {Scene}
	 */
	makeScene(old, before) {
		const { view, tree, data } = this;
		/** @type {(...keys: (keyof View)[]) => boolean} */
		const same = (...keys) => keys.every(key => view[key] === before[key]);
		const weights = old && same("event", "thread", "tid", "range") ?
			old.boxes.weights : new Weights(tree, this.makeScope());
		const boxes = old && old.boxes.weights === weights && same("inverted", "widths") ? old.boxes : new Boxes(
			weights, view.inverted ? view.inverted === "1" : data.inverted, view.widths === "before" && !!data.base);
		const dark = view.theme ? view.theme === "dark" : SYSTEM_IS_DARK.matches;
		return {
			boxes,
			palette: old && old.palette.dark === dark ? old.palette : new Palette(tree, dark),
			matches: old && old.boxes === boxes && same("search", "regex", "row") ?
				old.matches : this.findMatches(boxes),
		};
	}

	/** @param {Boxes} boxes */
	findMatches(boxes) {
		const { view: { search, regex, row }, tree } = this;
		/** @type {(frame: number) => boolean} */
		let test = frame => tree.key(frame) === row;
		this.searchFault = "";
		if (!search)
			return null;
		try {
			test = row ? test : (regex ? makePatternTest : makeTextTest)(tree, search);
		} catch (error) {
			this.searchFault = String(error);
			return null;
		}
		return new Matches(boxes, new Uint8Array(tree.frameCount).map((_, frame) => Number(test(frame))));
	}

	showControls() {
		const { boxes, palette, matches } = this.scene, { measure } = boxes.weights.scope;
		document.documentElement.dataset.theme = palette.dark ? "dark" : "light";
		this.eventMenu.selectedIndex = this.data.measures.indexOf(measure);
		this.sideMenu.selectedIndex = Number(boxes.baseWidths);
		if (this.search.value !== this.view.search)
			this.search.value = this.view.search;
		find("invert", HTMLElement).setAttribute("aria-pressed", String(boxes.inverted));
		find("regex", HTMLElement).setAttribute("aria-pressed", String(Boolean(this.view.regex)));
		find("next", HTMLElement).hidden = !matches || matches.width === 0;
		const shares = new Set(matches && [matches.width, matches.mostWidth]
			.map(width => formatShare(width, boxes.root.width)));
		Object.assign(find("matched", HTMLElement), {
			textContent: matches ? [...shares].join(" to ") : this.searchFault && "bad pattern",
			title: shares.size > 1 ? "Several matches are in merged stacks; the table has the share of each" :
				this.searchFault,
		});
		find("legend", HTMLElement).replaceChildren(
			...palette.legend(boxes).map(({ name, colour }) => make("li", "", makeSwatch(colour), name)));
	}

	invert() {
		this.change({ inverted: this.scene.boxes.inverted ? "0" : "1" });
	}

	switchTheme() {
		this.change({ theme: this.scene.palette.dark ? "light" : "dark" });
	}

	/** @param {number} frame of a row of the table; a second pick lets it go */
	pick(frame) {
		const row = this.tree.key(frame);
		this.change(row === this.view.row ? { search: "", row: "" } :
			{ search: this.tree.shortName(frame), row, regex: "" });
		for (const box of this.scene.matches?.widest(1) || [])
			this.graph.reveal(box);
	}

	/** @param {number} direction 1 or -1 */
	stepToMatch(direction) {
		const box = this.scene.matches?.step(direction);
		if (box)
			this.graph.visit(box);
		showStatus(this.graph);
	}

	/** Undoes one choice, the slightest first. */
	escape() {
		if (document.activeElement === this.search)
			this.graph.scroller.focus();
		this.graph.point(null, 0, 0);
		if (this.view.search)
			this.change({ search: "", row: "" });
		else if (this.graph.isZoomed)
			this.graph.zoomTo(this.scene.boxes.root);
		else
			this.change({ range: "" });
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const { graph } = this, direction = event.shiftKey ? -1 : 1;
		/** @type {Record<string, () => void>} */
		const inSearch = {
			Escape: () => this.escape(),
			Enter: () => this.stepToMatch(direction),
			ArrowDown: () => graph.scroller.focus(),
		};
		/** @type {Record<string, () => void>} */
		const elsewhere = {
			"Escape": () => this.escape(),
			"ArrowUp": () => graph.step(-1, 0),
			"ArrowDown": () => graph.step(1, 0),
			"ArrowLeft": () => graph.step(0, -1),
			"ArrowRight": () => graph.step(0, 1),
			"/": () => {
				this.search.focus();
				this.search.select();
			},
			"n": () => this.stepToMatch(event.key === "N" ? -1 : 1),
			"i": () => this.invert(),
			"t": () => this.switchTheme(),
			"?": () => find("help", HTMLDialogElement).showModal(),
		};
		if (event.target === graph.scroller || event.target === document.body)
			elsewhere.Enter = () => graph.zoomTo(graph.pointed);
		const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
		const action = (event.target === this.search ? inSearch : elsewhere)[key];
		if (!action || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey ||
			event.target instanceof HTMLSelectElement || find("help", HTMLDialogElement).open)
			return;
		event.preventDefault();
		action();
	}
}

document.body.setAttribute("aria-busy", "true");
unpack(JSON.parse(find("data", HTMLScriptElement).text))
	.then(data => new Page(data).start())
	.finally(() => document.body.removeAttribute("aria-busy"));
