/**
 * What html.c writes. A table is a flat list of numbers, row after row, and a name is an index in
 * `texts`. unpack.js adds the nodes, and the rows of each side.
 * @typedef {object} Data
 * @property {boolean} inverted
 * @property {string[]} texts
 * @property {Record<number, string>} shortNames by frame, for names that are long
 * @property {number[]} frames name, kind
 * @property {number[]} places object, file, line
 * @property {string} packed in base64
 * @property {boolean} isDeflated
 * @property {boolean} hasMerged whether nodes may have a frame past the last, for merged callees
 * @property {Nodes} nodes
 * @property {boolean[]} isWait by event: whether its samples are waits
 * @property {Measure[]} measures the page opens on the first
 * @property {{name: number, word: number, tid: number}[]} threads `word` is the name, quoted for a shell
 * @property {{start: string, length: number, count: number}} slices in nanoseconds
 * @property {Record<string, string>} [filters] the options that the page was made with, quoted for a shell;
 *   absent if there is no file for `tacho report` to read
 * @property {string[][]} keptTimes the first and last nanosecond of each span of its --time
 * @property {Side} subject
 * @property {Side} [base]
 */

/**
 * In depth-first order, from the root. A place is an index plus one, or 0.
 * @typedef {{parents: Int32Array, frames: Int32Array, places: Int32Array}} Nodes
 */

/**
 * @typedef {object} Rows
 * @property {Float64Array} rows with the columns of `Row`
 * @property {Float64Array} variances of each row's period; only in a comparison
 * @property {Float64Array} waits those that lie in several slices, with the columns of `Wait`
 */

/**
 * The merged rows have a frame in place of a node: the one in which a merged stack ends, and each
 * that only its merged part has.
 * @typedef {Rows & {title: number, mergedSelf: Rows, mergedTotal: Rows}} Side
 */

/**
 * What the widths can stand for: one event, or the sum of several.
 * @typedef {object} Measure
 * @property {number} name
 * @property {boolean} countsTime
 * @property {number[]} events
 * @property {string} option what `report` needs to show it
 */

/** @typedef {[number, number]} Range the first slice and the last */

/**
 * Which samples are shown.
 * @typedef {object} Scope
 * @property {Measure} measure
 * @property {boolean[] | null} threads by index; null for all
 * @property {Range | null} range
 */

/**
 * @typedef {object} Weight
 * @property {number} samples
 * @property {number} period
 * @property {number} waited the part of the period that was off the CPU
 * @property {number} baseSamples
 * @property {number} basePeriod
 * @property {number} variance of the difference of the two periods
 */

export const Row = { node: 0, event: 1, thread: 2, slice: 3, samples: 4, period: 5, size: 6 };
export const Wait = { node: 0, event: 1, thread: 2, from: 3, period: 4, size: 5 };

/** As enum frame_kind, and then the page's own. */
export const Kind = { user: 0, inlined: 1, kernel: 2, jit: 3, language: 4, unnamed: 5, cut: 6, heading: 7, merged: 8 };
export const KIND_NAMES = ["user", "inlined", "kernel", "JIT", "language", "no name", "cut stack", "thread", "merged"];
