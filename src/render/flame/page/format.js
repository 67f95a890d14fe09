/** @param {number} count */
export function formatCount(count) {
	return count.toLocaleString("en-US");
}

/** @param {number} count */
export function formatSamples(count) {
	return `${formatCount(count)} ${count === 1 ? "sample" : "samples"}`;
}

/**
 * What is more than nothing never reads as 0.
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
	const percent = whole > 0 ? 100 * part / whole : 0;
	return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/**
 * @param {number} value
 * @param {string[]} units each a thousand of the one before
 */
function formatScaled(value, units) {
	let unit = 0;
	for (; value >= 999.5 && unit < units.length - 1; unit++)
		value /= 1000;
	return `${value >= 100 ? Math.round(value) : Number(value.toPrecision(3))}${units[unit]}`;
}

/** @param {number} nanoseconds */
export function formatTime(nanoseconds) {
	return nanoseconds === 0 ? "0" : formatScaled(nanoseconds, [" ns", " µs", " ms", " s"]);
}

/**
 * @param {number} period
 * @param {boolean} countsTime
 */
export function formatPeriod(period, countsTime) {
	return countsTime ? formatTime(period) : formatScaled(period, ["", "k", "M", "G", "T"]);
}

/**
 * A size too small to tell has no sign.
 * @param {number} change
 * @param {string} size
 */
export function withSign(change, size) {
	return change === 0 || size.startsWith("<") ? size : `${change > 0 ? "+" : "−"}${size}`;
}

/**
 * A name with its first scope or its directories left out, or null if it has none to spare. What
 * tells functions apart is at the end, but a method as short as "run" needs its class.
 * @param {string} name
 */
export function abbreviate(name) {
	const scope = /^(\w+|\(anonymous namespace\))(<\.\.\.>)?::(?=.{10})/;
	const directories = /(^|[ (:])[\w.@+~-]*(\/[\w.@+~-]+)*\/(?=\w)/;
	const shorter = name.replace(directories, "$1").replace(scope, "");
	return shorter === name ? null : shorter;
}
