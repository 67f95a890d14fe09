import { find, make } from "./dom.js";
import { formatPeriod, formatSamples, formatShare, formatTime, withSign } from "./format.js";
import { changeClass } from "./table.js";
import { KIND_NAMES, Kind } from "./types.js";
import { significantChange } from "./weights.js";

/** @typedef {[string, string | Node][]} Facts */

const POINTER_GAP = 14;

/**
 * @param {import("./types.js").Weight} weight
 * @returns {Node}
 */
function describeChange(weight) {
	const change = weight.period - weight.basePeriod;
	const size = weight.basePeriod ? withSign(change, formatShare(Math.abs(change), weight.basePeriod)) : "new";
	return make("b", changeClass(weight), significantChange(weight) ? size : `${size}, within sampling noise`);
}

/**
 * @param {import("./boxes.js").Box} box
 * @param {import("./boxes.js").Boxes} boxes
 * @returns {Facts}
 */
function describeWeight({ weight, node }, { tree, weights, inverted, showsWaits }) {
	const { whole, scope: { measure: { countsTime } } } = weights, host = tree.hosts[node];
	/** @type {(samples: number, period: number, all: number) => string} */
	const amount = (samples, period, all) => samples === 0 ? "none" :
		`${formatShare(period, all)} · ${formatPeriod(period, countsTime)} · ${formatSamples(samples)}`;
	const total = amount(weight.samples, weight.period, whole.period);
	if (tree.data.base)
		return [
			["Before", amount(weight.baseSamples, weight.basePeriod, whole.basePeriod)],
			["After", total],
			["Change", describeChange(weight)],
		];
	const isCode = node < tree.size && tree.frames[node] !== tree.merged;
	const self = host === node ? weights.selfOf(node) : weights.own.at(node);
	return [
		["Total", total],
		["Waiting", showsWaits && weight.waited > 0 ?
			`${formatTime(weight.waited)} · on a CPU: ${formatTime(weight.period - weight.waited)}` : ""],
		[host === node ? "Self" : "Own code",
			inverted || !isCode ? "" : amount(self.samples, self.period, whole.period)],
		["Inlined into", host === node || !isCode ? "" : tree.shortName(tree.frames[host])],
	];
}

/**
 * @param {import("./boxes.js").Box | null} box
 * @param {import("./boxes.js").Boxes} boxes
 * @param {{x: number, y: number}} pointer
 */
export function showTooltip(box, boxes, { x, y }) {
	const tooltip = find("tooltip", HTMLElement), { tree } = boxes;
	tooltip.hidden = !box;
	if (!box)
		return;
	const { object, line } = tree.place(box.node), kind = tree.kind(box.frame);
	/** @type {Facts} */
	const facts = [
		...describeWeight(box, boxes),
		["Merged", kind === Kind.merged ? "calls that are each too rare to draw; the table counts them" : ""],
		["Line", line],
		["Object", object],
		["Kind", kind === Kind.user || kind === Kind.merged || !box.parent ? "" : KIND_NAMES[kind]],
	];
	const entries = facts.flatMap(([term, value]) => value ? [make("dt", "", term), make("dd", "", value)] : []);
	tooltip.replaceChildren(make("h2", "", tree.name(box.frame)), make("dl", "", ...entries));

	const { offsetWidth: width, offsetHeight: height } = tooltip;
	const fitsBelow = y + POINTER_GAP + height < innerHeight;
	tooltip.style.left = `${Math.max(Math.min(x + POINTER_GAP, innerWidth - width - 4), 0)}px`;
	tooltip.style.top = `${fitsBelow ? y + POINTER_GAP : Math.max(y - POINTER_GAP - height, 0)}px`;
}
