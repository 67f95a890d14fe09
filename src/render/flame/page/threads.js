import { find } from "./dom.js";
import { formatShare } from "./format.js";
import { eachRow } from "./scope.js";
import { Row } from "./types.js";

/** @typedef {import("./types.js").Scope} Scope */
/** @typedef {import("./tree.js").Tree} Tree */
/** @typedef {{thread: string, tid: string}} ThreadChoice as in a View */
/** @typedef {Map<number, number>} Work a thread's period in each innermost function, by frame */

const MOST_THREADS_OF_A_NAME = 64, MOST_RENAMED = 64;

/**
 * @param {Tree} tree
 * @param {Float64Array} rows
 * @returns {Map<number, Work>} by thread
 */
function findWork(tree, rows) {
	const works = new Map();
	for (let at = 0; at < rows.length; at += Row.size) {
		const work = works.get(rows[at + Row.thread]) || new Map();
		const frame = tree.frames[tree.hosts[rows[at + Row.node]]];
		works.set(rows[at + Row.thread], work.set(frame, (work.get(frame) || 0) + rows[at + Row.period]));
	}
	return works;
}

/**
 * The busiest threads that the other side does not have.
 * @param {Map<number, Work>} works
 * @param {Map<number, Work>} others
 */
function findLoners(works, others) {
	return [...works].filter(([thread]) => !others.has(thread))
		.map(([thread, work]) => ({ thread, work, period: [...work.values()].reduce((a, b) => a + b) }))
		.sort((a, b) => b.period - a.period).slice(0, MOST_RENAMED);
}

/**
 * A thread has its program's name, so a renamed program has other threads. Of the names that only
 * one side has, two are a pair if no others are left, or if half of either's period is in functions
 * that both ran. The pairs whose shares agree best are made first.
 * @param {Tree} tree
 * @param {import("./types.js").Side} base
 * @returns {[number, number][]} the thread before, and after
 */
function pairRenamed(tree, base) {
	const before = findWork(tree, base.rows), after = findWork(tree, tree.data.subject.rows);
	const olds = findLoners(before, after), news = findLoners(after, before), taken = new Set();
	const candidates = olds.flatMap(old => news.map(fresh => {
		let ofOld = 0, ofFresh = 0, agreement = 0;
		for (const [frame, period] of old.work) {
			const oldShare = period / old.period, freshShare = (fresh.work.get(frame) || 0) / fresh.period;
			ofOld += freshShare > 0 ? oldShare : 0;
			ofFresh += freshShare;
			agreement += Math.min(oldShare, freshShare);
		}
		return { old: old.thread, fresh: fresh.thread, common: Math.max(ofOld, ofFresh), agreement };
	}));
	return candidates.filter(({ common }) => common >= 0.5 || candidates.length === 1)
		.sort((a, b) => b.agreement - a.agreement)
		.filter(({ old, fresh }) => !taken.has(old) && !taken.has(fresh) && taken.add(old).add(fresh))
		.map(({ old, fresh }) => [old, fresh]);
}

/** The menu of threads, gathered by name. */
export class ThreadMenu {
	/**
	 * @param {Tree} tree
	 * @param {(choice: ThreadChoice) => void} choose
	 */
	constructor(tree, choose) {
		const data = this.data = tree.data;
		this.element = find("thread", HTMLSelectElement);
		this.names = data.threads.map(thread => data.texts[thread.name] || "[no name]");
		for (const [old, fresh] of data.base ? pairRenamed(tree, data.base) : [])
			this.names[old] = this.names[fresh] = `${this.names[old]} → ${this.names[fresh]}`;
		/** @type {ThreadChoice[]} by option */
		this.choices = [];
		this.element.hidden = data.threads.length < 2;
		this.element.onchange = () => choose(this.choices[this.element.selectedIndex]);
	}

	/**
	 * Whether the choice includes each thread; null if it is of all, or of none that the page has.
	 * @param {ThreadChoice} choice
	 */
	flag({ thread, tid }) {
		const flags = this.data.threads.map((each, index) =>
			this.names[index] === thread && (!tid || String(each.tid) === tid));
		return flags.includes(true) ? flags : null;
	}

	/**
	 * The busiest come first.
	 * @param {import("./types.js").Side} side
	 * @param {Scope} scope
	 */
	group(side, scope) {
		const all = this.data.threads.map(({ tid }, index) => ({ tid: String(tid), index, period: 0 }));
		eachRow(this.data, side, { ...scope, threads: null }, row => {
			all[row.thread].period += row.period;
		});
		/** @type {Map<string, {name: string, period: number, members: typeof all}>} */
		const groups = new Map();
		for (const thread of all.sort((a, b) => b.period - a.period)) {
			const name = this.names[thread.index], group = groups.get(name) || { name, period: 0, members: [] };
			groups.set(name, group);
			group.period += thread.period;
			group.members.push(thread);
		}
		return [...groups.values()].sort((a, b) => b.period - a.period);
	}

	/**
	 * Each thread's share is of the scope's measure and range.
	 * @param {import("./types.js").Side} side
	 * @param {Scope} scope
	 * @param {ThreadChoice} chosen
	 */
	show(side, scope, chosen) {
		const groups = this.group(side, scope), whole = groups.reduce((sum, group) => sum + group.period, 0);
		const entries = [{ thread: "", tid: "", label: "All threads" }];
		for (const { name, period, members } of groups) {
			entries.push({ thread: name, tid: "", label: `${name}  ${formatShare(period, whole)}` });
			members.forEach(({ tid, period: own }, rank) => {
				const isListed = !this.data.base && members.length > 1 && rank < MOST_THREADS_OF_A_NAME;
				if (isListed || (name === chosen.thread && tid === chosen.tid))
					entries.push({ thread: name, tid, label: `\u2003${name} ${tid}  ${formatShare(own, whole)}` });
			});
		}
		this.choices = entries.map(({ thread, tid }) => ({ thread, tid }));
		const { options } = this.element;
		options.length = entries.length;
		entries.forEach(({ label }, index) => {
			options[index].textContent = label;
		});
		this.element.selectedIndex = Math.max(
			entries.findIndex(({ thread, tid }) => thread === chosen.thread && tid === chosen.tid), 0);
	}
}
