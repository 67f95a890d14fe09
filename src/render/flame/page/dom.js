/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function find(id, type) {
	const found = document.getElementById(id);
	if (!(found instanceof type))
		throw new Error(`the page has no #${id}`);
	return found;
}

/**
 * Strings become text nodes, so no name is ever read as markup.
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function make(tag, className, ...children) {
	const made = document.createElement(tag);
	made.className = className;
	made.append(...children);
	return made;
}

/** @param {string} colour */
export function makeSwatch(colour) {
	const swatch = make("i", "swatch");
	swatch.style.background = colour;
	return swatch;
}

/** @param {string} name a custom property of style.css, without its dashes */
export function themeColour(name) {
	return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * Clears the canvas and fits it to the screen's pixels. The context draws in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function beginDrawing(canvas) {
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
	const width = Math.round(canvas.clientWidth * devicePixelRatio);
	const height = Math.round(canvas.clientHeight * devicePixelRatio);
	if (canvas.width !== width || canvas.height !== height)
		Object.assign(canvas, { width, height });
	context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
	context.clearRect(0, 0, canvas.clientWidth + 1, canvas.clientHeight + 1);
	return context;
}
