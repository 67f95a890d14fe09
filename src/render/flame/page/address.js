/**
 * All that the user has chosen. The address holds it after the "#", so Reload, Back and a pasted
 * link restore it. Things go by name, and what the page does not have is ignored.
 */
export const DEFAULT_VIEW = {
	/** The name of a measure. */
	event: "",
	/** A name in the thread menu. */
	thread: "",
	tid: "",
	/** "FIRST-LAST", in slices. */
	range: "",
	/** "before" in a comparison that has the base's widths. */
	widths: "",
	/** "1" or "0"; by default as the page was made. */
	inverted: "",
	search: "",
	/** "1" if the search is a regular expression. */
	regex: "",
	/** "KIND:NAME" of the table's row that was picked. */
	row: "",
	/** "total" if that column orders the table. */
	sort: "",
	/** As Graph.zoom has it. */
	zoom: "",
	/** "dark" or "light"; by default as the system has it. */
	theme: "",
};

/** @typedef {typeof DEFAULT_VIEW} View */

/** Browsers refuse a page that changes its address a hundred times in ten seconds. */
const BURST_WRITES = 40, BURST_MILLISECONDS = 10000, PAUSE_MILLISECONDS = 250;

export class Address {
	constructor() {
		this.recentWrites = 0;
		this.timer = 0;
	}

	/** @returns {View} */
	read() {
		const parameters = new URLSearchParams(location.hash.slice(1)), view = { ...DEFAULT_VIEW };
		clearTimeout(this.timer);
		for (const key of /** @type {(keyof View)[]} */ (Object.keys(view)))
			view[key] = parameters.get(key) || "";
		return view;
	}

	/** @param {View} view */
	write(view) {
		const url = new URL(location.href);
		url.hash = new URLSearchParams(Object.entries(view).filter(([, value]) => value)).toString();
		clearTimeout(this.timer);
		if (url.href === location.href)
			return;
		if (this.recentWrites < BURST_WRITES)
			this.replace(url);
		else
			this.timer = setTimeout(() => this.replace(url), PAUSE_MILLISECONDS);
	}

	/** @param {URL} url */
	replace(url) {
		this.recentWrites++;
		setTimeout(() => this.recentWrites--, BURST_MILLISECONDS);
		history.replaceState(null, "", url.href);
	}
}
