/** @typedef {import("./types.js").Data} Data */

/** @param {bigint} nanoseconds */
function formatSeconds(nanoseconds) {
	const digits = String(nanoseconds).padStart(10, "0");
	return `${digits.slice(0, -9)}.${digits.slice(-9)}`;
}

/**
 * The range as --time takes it, less what the page's own --time left out. A clock's nanoseconds
 * can exceed what a Number holds exactly.
 * @param {Data} data
 * @param {import("./types.js").Range} range
 */
function formatSpans({ slices: { start, length }, keptTimes }, [first, last]) {
	const from = BigInt(start) + BigInt(first * length), to = BigInt(start) + BigInt((last + 1) * length - 1);
	const kept = keptTimes.length > 0 ? keptTimes.map(span => span.map(BigInt)) : [[0n, to]];
	const spans = kept.map(([a, b]) => [a > from ? a : from, b < to ? b : to]).filter(([a, b]) => a <= b)
		.map(span => span.map(formatSeconds).join(","));
	return spans.length > 1 ? `'${spans.join(" ")}'` : spans.join("");
}

/**
 * The options with which `tacho report` gives the shares that the page shows, ready for a shell.
 * @param {Data} data
 * @param {import("./types.js").Scope} scope
 */
export function reportOptions(data, { measure, threads, range }) {
	if (!data.filters)
		return "";
	const options = new Map(Object.entries(data.filters));
	if (threads) {
		const chosen = data.threads.filter((_, index) => threads[index]), { name } = chosen[0];
		const word = data.texts[chosen[0].word];
		options.set("--comms", word);
		// To --comms, a name with a comma is also a list of other names.
		if (word.includes(",") || data.threads.some((thread, index) => thread.name === name && !threads[index]))
			options.set("--tid", chosen.map(thread => thread.tid).join(","));
	}
	if (range)
		options.set("--time", formatSpans(data, range));
	if (options.get("--time") === "")
		return "";
	if (["--comms", "--pid", "--tid", "--dsos", "--symbols"].some(option => options.has(option)))
		options.set("--percentage", "relative");
	return [measure.option, ...[...options].flat()].filter(Boolean).join(" ");
}
