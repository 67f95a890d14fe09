import { find, make, makeSwatch } from "./dom.js";
import { abbreviate, formatShare, withSign } from "./format.js";
import { Kind } from "./types.js";
import { significantChange } from "./weights.js";

const MOST_ROWS = 100, NAME_LENGTH = 32;
const COLUMNS = [
	{ sort: "", title: "Self", help: "in the function itself, with the code inlined into it" },
	{ sort: "total", title: "Total", help: "in the function and all that it calls" },
];

/** The hottest functions, or in a comparison those that changed most. */
export class Table {
	/**
	 * @param {(frame: number) => void} pick
	 * @param {(sort: string) => void} reorder
	 */
	constructor(pick, reorder) {
		this.element = find("hottest", HTMLTableElement);
		this.body = this.element.tBodies[0];
		this.pick = pick;
		/** @type {number[]} by row */
		this.frames = [];
		this.headings = COLUMNS.map(({ sort }) => {
			const button = make("button", ""), cell = make("th", "", button);
			cell.onclick = () => reorder(sort);
			return { button, cell };
		});
		this.element.rows[0].append(...this.headings.map(({ cell }) => cell), make("th", "", "Function"));
	}

	/**
	 * @param {boolean} compares
	 * @param {number} sorted the column
	 */
	showHead(compares, sorted) {
		COLUMNS.forEach(({ title, help }, column) => {
			const { button, cell } = this.headings[column];
			button.textContent = compares ? `Δ ${title}` : title;
			button.title = `${compares ? "The change, as a share of the whole before," : "The share"} ${help}`;
			cell.setAttribute("aria-sort", column === sorted ? "descending" : "none");
		});
	}

	/**
	 * A search that was typed lists only its matches.
	 * @param {import("./painter.js").Scene} scene
	 * @param {import("./address.js").View} view
	 */
	show({ boxes: { tree, weights }, palette, matches }, view) {
		const lists = [weights.frameSelf, weights.frameTotal], column = Number(view.sort === "total");
		/** @type {{frame: number, size: number}[]} */
		const ranked = [];
		for (let frame = 0; frame < tree.frameCount; frame++) {
			const isListed = matches && !view.row ? matches.frames[frame] : lists[column].has(frame);
			if (!isListed || !weights.frameTotal.has(frame) || tree.kind(frame) >= Kind.heading)
				continue;
			const { period, basePeriod } = lists[column].at(frame);
			ranked.push({ frame, size: Math.abs(period - basePeriod) });
		}
		ranked.sort((a, b) => b.size - a.size).splice(MOST_ROWS);

		const focused = this.frames[[...this.body.rows].findIndex(row => row === document.activeElement)];
		this.frames = ranked.map(({ frame }) => frame);
		this.showHead(Boolean(tree.data.base), column);
		this.body.replaceChildren(...ranked.map(({ frame, size }, index) => {
			const isInlined = tree.kind(frame) === Kind.inlined;
			const name = make("td", isInlined ? "inlined" : "", makeSwatch(palette.ofFrame(frame)),
				fitName(tree.shortName(frame)));
			name.title = tree.name(frame) + (isInlined ? " (inlined)" : "");
			name.style.setProperty("--share", `${100 * size / (ranked[0].size || 1)}%`);
			const row = make("tr", "", ...lists.map(list => makeShareCell(list.at(frame), weights)), name);
			row.setAttribute("aria-selected", String(tree.key(frame) === view.row));
			row.tabIndex = index === 0 ? 0 : -1;
			row.onfocus = () => this.moveTabStop(row);
			row.onclick = () => this.pick(frame);
			row.onkeydown = event => this.press(event, index);
			return row;
		}));
		if (focused !== undefined)
			this.body.rows[Math.max(this.frames.indexOf(focused), 0)]?.focus();
	}

	/**
	 * All rows are one stop for Tab, and the arrows move among them.
	 * @param {HTMLElement} stop
	 */
	moveTabStop(stop) {
		for (const row of this.body.rows)
			row.tabIndex = row === stop ? 0 : -1;
	}

	/**
	 * @param {KeyboardEvent} event
	 * @param {number} index of the row
	 */
	press(event, index) {
		/** @type {Record<string, number>} */
		const goals = { ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: this.frames.length - 1 };
		if (event.key in goals)
			this.body.rows[goals[event.key]]?.focus();
		else if (event.key === "Enter" || event.key === " ")
			this.pick(this.frames[index]);
		else
			return;
		event.preventDefault();
	}
}

/** @param {string} name */
function fitName(name) {
	for (let shorter; name.length > NAME_LENGTH && (shorter = abbreviate(name));)
		name = shorter;
	return name;
}

/**
 * @param {import("./types.js").Weight} weight
 * @param {import("./weights.js").Weights} weights
 */
function makeShareCell(weight, { tree, whole }) {
	if (!tree.data.base)
		return make("td", "", formatShare(weight.period, whole.period));
	const change = weight.period - weight.basePeriod;
	return make("td", changeClass(weight),
		withSign(change, formatShare(Math.abs(change), whole.basePeriod || whole.period)));
}

/** @param {import("./types.js").Weight} weight */
export function changeClass(weight) {
	return ["shrank", "faint", "grew"][Math.sign(significantChange(weight)) + 1];
}
