import { find, make, makeSwatch } from "./dom.js";
import { abbreviate, formatShare, withSign } from "./format.js";
import { Kind } from "./types.js";
import { significantChange } from "./weights.js";

const MOST_ROWS = 100, NAME_LENGTH = 32;
const COLUMNS = [
	{ title: "Self", help: "in the function itself" },
	{ title: "Total", help: "in the function and all that it calls" },
];

/** The hottest functions, or in a comparison those that changed most. */
export class Table {
	/**
	 * @param {(frame: number) => void} pick
	 * @param {() => void} reorder
	 */
	constructor(pick, reorder) {
		this.element = find("hottest", HTMLTableElement);
		this.pick = pick;
		this.reorder = reorder;
		this.column = 0;
	}

	/** @param {boolean} compares */
	showHead(compares) {
		const cells = COLUMNS.map(({ title, help }, column) => {
			const cell = make("th", "", compares ? `Δ ${title}` : title);
			cell.title = `${compares ? "The change, as a share of the whole before," : "The share"} ${help}`;
			if (column === this.column)
				cell.setAttribute("aria-sort", "descending");
			cell.onclick = () => {
				this.column = column;
				this.reorder();
			};
			return cell;
		});
		this.element.rows[0].replaceChildren(...cells, make("th", "", "Function"));
	}

	/**
	 * @param {import("./painter.js").Scene} scene
	 * @param {number | null} picked the frame that was clicked; otherwise matches alone are listed
	 */
	show({ boxes: { tree, weights }, palette, matches }, picked) {
		const lists = [weights.frameOwn, weights.frameTotal];
		/** @type {{frame: number, size: number}[]} */
		const ranked = [];
		for (let frame = 0; frame < tree.frameCount; frame++) {
			const isListed = matches && picked === null ? matches[frame] : lists[this.column].has(frame);
			if (!isListed || !weights.frameTotal.has(frame) || tree.kind(frame) === Kind.heading)
				continue;
			const { period, basePeriod } = lists[this.column].at(frame);
			ranked.push({ frame, size: Math.abs(period - basePeriod) });
		}
		ranked.sort((a, b) => b.size - a.size);

		this.showHead(Boolean(tree.data.base));
		this.element.tBodies[0].replaceChildren(...ranked.slice(0, MOST_ROWS).map(({ frame, size }) => {
			const name = make("td", "", makeSwatch(palette.ofFrame(frame)), fitName(tree.shortName(frame)));
			name.title = tree.name(frame);
			name.style.setProperty("--share", `${100 * size / (ranked[0].size || 1)}%`);
			const row = make("tr", "", ...lists.map(list => makeShareCell(list.at(frame), weights)), name);
			row.setAttribute("aria-selected", String(frame === picked));
			row.onclick = () => this.pick(frame);
			return row;
		}));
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
