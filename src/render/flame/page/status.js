import { find, make } from "./dom.js";
import { formatCount, formatPeriod, formatSamples, formatShare, formatTime } from "./format.js";
import { reportOptions } from "./report.js";
import { MOST_STOPS } from "./search.js";

/** @param {import("./weights.js").Weights} weights */
export function showSummary({ tree: { data }, scope, whole }) {
	const { name, countsTime, events } = scope.measure, parts = [formatSamples(whole.samples)];
	if (events.length > 0)
		parts.push(`${formatPeriod(whole.period, countsTime)} of ${data.texts[name]}`);
	if (whole.waited > 0 && events.length > 1)
		parts.push(`${formatTime(whole.period - whole.waited)} on a CPU`);
	if (data.base)
		parts.push(`before: ${formatPeriod(whole.basePeriod, countsTime)} in ${data.texts[data.base.title]}`);
	const summary = find("summary", HTMLElement);
	summary.title = summary.textContent = parts.join(" · ");

	const options = data.base ? "" : reportOptions(data, scope);
	find("options", HTMLElement).replaceChildren(
		...options.split(/(--[a-z-]+)/).map((part, index) => index % 2 ? make("span", "", part) : part));
	find("offer", HTMLElement).hidden = !options;
	find("copy", HTMLElement).textContent = "Copy";
}

export function copyOptions() {
	getSelection()?.selectAllChildren(find("options", HTMLElement));
	// navigator.clipboard is missing from a page that came by plain HTTP.
	if (document.execCommand("copy"))
		find("copy", HTMLElement).textContent = "Copied";
}

/** @param {import("./graph.js").Graph} graph */
export function showStatus({ scene: { boxes, matches }, focus, goal, isZoomed }) {
	const { tree, weights: { scope: { range } } } = boxes, { length } = tree.data.slices, parts = [];
	if (matches && matches.stops && matches.position >= 0) {
		const count = matches.stops.length;
		parts.push(`Match ${matches.position + 1} of ${count === MOST_STOPS ? "the widest " : ""}` +
			formatCount(count));
	}
	if (isZoomed)
		parts.push(`Zoomed to ${focus.parent ? `${tree.shortName(focus.frame)}, ` : ""}` +
			formatShare(goal.span, boxes.root.width));
	if (range)
		parts.push(`${formatTime(range[0] * length)} to ${formatTime((range[1] + 1) * length)}`);
	find("status", HTMLElement).textContent = parts.join(" · ");
	find("reset", HTMLElement).hidden = !isZoomed && !range;
}
