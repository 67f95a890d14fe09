// stolen.js SECONDS: as bench/programs/stolen.c, under 50 different JavaScript functions.
const FRAMES = 50;
const SHORTEST_GAP_MS = 2e-3;

function watch(seconds) {
  const start = performance.now();
  let last = start, stolen = 0;
  while (last - start < 1000 * seconds) {
    const now = performance.now();
    if (now - last > SHORTEST_GAP_MS)
      stolen += now - last;
    last = now;
  }
  return stolen / (last - start);
}

let outermost = watch;
for (let level = 1; level < FRAMES; level++)
  outermost = new Function("next", `return function level${level}(seconds) { return next(seconds); }`)(outermost);
outermost(0.3);
console.log(outermost(Number(process.argv[2])));
