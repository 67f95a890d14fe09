/**
 * What html.c writes. A table is a flat list of numbers, row after row, and a name is an index in
 * `texts`.
 * @typedef {object} Data
 * @property {boolean} inverted
 * @property {string[]} texts
 * @property {Record<number, string>} shortNames by frame, for names that are long
 * @property {number[]} frames name, kind
 * @property {number[]} places object, file, line
 * @property {number[]} nodes distance back to the parent, frame, place + 1; the first is the root
 * @property {{name: number, countsTime: boolean}[]} events
 * @property {{name: number, tid: number}[]} threads
 * @property {number[]} slices the start and the length of each in nanoseconds, and their number
 * @property {Side} subject
 * @property {Side} [base]
 */

/**
 * @typedef {object} Side
 * @property {number} title
 * @property {number[]} rows with the columns of `Row`
 */

/**
 * Which samples are shown.
 * @typedef {object} Scope
 * @property {number} event
 * @property {boolean[]} threads by index
 * @property {[number, number] | null} range the first slice and the last
 */

/**
 * @typedef {object} Weight
 * @property {number} samples
 * @property {number} period
 * @property {number} baseSamples
 * @property {number} basePeriod
 */

export const Row = { node: 0, event: 1, thread: 2, slice: 3, samples: 4, period: 5, size: 6 };

/** As enum frame_kind. */
export const Kind = { user: 0, inlined: 1, kernel: 2, jit: 3, unnamed: 4, cut: 5, heading: 6 };
export const KIND_NAMES = ["user", "inlined", "kernel", "JIT", "no name", "cut stack", "thread"];
