import { find } from "./dom.js";
import { formatShare } from "./format.js";
import { Row } from "./types.js";
import { eachRow } from "./weights.js";

/** @typedef {import("./types.js").Data} Data */

const MOST_THREADS_OF_A_NAME = 64;

/** @param {Data} data */
export function fillEventMenu({ events, texts }) {
	const menu = find("event", HTMLSelectElement);
	menu.append(...events.map(event => new Option(texts[event.name])));
	menu.hidden = events.length < 2;
}

/**
 * The threads with their periods, gathered by name; the busiest come first.
 * @param {Data} data
 * @param {number} event
 */
function groupThreads({ threads, subject: { rows } }, event) {
	const all = threads.map((thread, index) => ({ ...thread, index, period: 0 }));
	eachRow(rows, { event, threads: threads.map(() => true), range: null }, at => {
		all[rows[at + Row.thread]].period += rows[at + Row.period];
	});
	/** @type {Map<number, {name: number, period: number, members: typeof all}>} */
	const groups = new Map();
	for (const thread of all.sort((a, b) => b.period - a.period)) {
		const group = groups.get(thread.name) || { name: thread.name, period: 0, members: [] };
		groups.set(thread.name, group);
		group.period += thread.period;
		group.members.push(thread);
	}
	return [...groups.values()].sort((a, b) => b.period - a.period);
}

/**
 * @param {Data} data
 * @param {number} event
 */
export function fillThreadMenu(data, event) {
	const menu = find("thread", HTMLSelectElement), chosen = menu.value || "all";
	const groups = groupThreads(data, event), whole = groups.reduce((sum, group) => sum + group.period, 0);
	menu.replaceChildren(new Option("All threads", "all"));
	for (const { name, period, members } of groups) {
		menu.append(new Option(`${data.texts[name]}  ${formatShare(period, whole)}`, `name ${name}`));
		for (const thread of members.length > 1 ? members.slice(0, MOST_THREADS_OF_A_NAME) : [])
			menu.append(new Option(`\u2003${data.texts[name]} ${thread.tid}  ${formatShare(thread.period, whole)}`,
				`thread ${thread.index}`));
	}
	menu.value = chosen;
	menu.selectedIndex = Math.max(menu.selectedIndex, 0);
	menu.hidden = data.threads.length < 2;
}

/**
 * Whether the menu's choice includes each thread.
 * @param {Data} data
 */
export function chosenThreads({ threads }) {
	const chosen = find("thread", HTMLSelectElement).value;
	return threads.map(({ name }, index) => ["all", `name ${name}`, `thread ${index}`].includes(chosen));
}

/**
 * A name matches if it holds the query as text or as a regular expression. Case matters only if the
 * query has a capital.
 * @param {string} query
 * @returns {(name: string) => boolean}
 */
export function makeMatcher(query) {
	const flags = query === query.toLowerCase() ? "i" : "";
	const text = query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
	let pattern;
	try {
		pattern = new RegExp(`${text}|${query}`, flags);
	} catch {
		pattern = new RegExp(text, flags);
	}
	return RegExp.prototype.test.bind(pattern);
}
