// node shapes.js SHAPE...: reaches spin() in each of the ways that the functions below are named for.
/* global WebAssembly, globalThis */
const fs = require("fs");
const vm = require("vm");
const { Worker, isMainThread } = require("worker_threads");

const ROUNDS = 40;
// Keeps the optimizer from dropping the work.
const results = [0];

function spin(n = 400000) {
  let x = 1;
  for (let i = 0; i < n; i++) x = (x * 31 + 7) % 1000003;
  results[0] = x;
  return x;
}

class Account {
  constructor() { this.balance = spin(); }
  get total() { return spin() + 1; }
  static open() { return new Account().total + 1; }
}

const handlers = {};
handlers.inferred = function () { return spin() + 1; };

function* produce() { for (;;) yield spin(); }

async function fetch() {
  await null;
  return spin() + 1;
}

function 𠮷() { return spin() + 1; }

function größe() { return 𠮷() + 1; }

function compare(a, b) { return spin(20000) && a - b; }

function descend(depth) { return (depth ? descend(depth - 1) : spin()) + 1; }

function even() { return spin(100000) + 1; }

function odd() { return spin(100000) + 2; }

function left() { for (let i = 0; i < ROUNDS; i++) spin(); }

function right() { for (let i = 0; i < ROUNDS; i++) spin(); }

// The optimizer takes `settings.step` for a constant, so that changing it discards guess()'s code.
function change(settings, now) {
  if (now) settings.step++;
  return now ? spin(2000000) : 0;
}

// (func (export "count") (param i32) (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) 1)))))
const COUNT = Buffer.from("0061736d0100000001050160017f0003020100070901" +
  "05636f756e7400000a10010e000340200041016b22000d000b0b", "hex");

const shapes = {
  classes() { for (let i = 0; i < ROUNDS; i++) Account.open() + handlers.inferred(); },
  generators() {
    const values = produce();
    for (let i = 0; i < ROUNDS; i++) values.next();
  },
  async awaits() { for (let i = 0; i < ROUNDS; i++) await fetch(); },
  alphabets() { for (let i = 0; i < ROUNDS; i++) größe(); },
  builtins() { Array.from({ length: 200 }, (_, i) => (i * 7919) % 200).sort(compare); },
  patterns() { for (let i = 0; i < ROUNDS; i++) /^(a|b)*c/.test("ab".repeat(200000)); },
  deep() { for (let i = 0; i < ROUNDS; i++) descend(700); },
  assembly() { new WebAssembly.Instance(new WebAssembly.Module(COUNT)).exports.count(3e8); },
  threads() {
    new Worker(__filename);
    left();
  },
  // Needs --expose-gc. Each function is on a line of its own number, and is freed for the next.
  reuse() {
    Object.assign(globalThis, { even, odd });
    for (let i = 100; i < 400; i++) {
      const text = `(function made_${i}() { return ${i % 2 ? "odd" : "even"}() + 1; })`;
      const made = vm.runInThisContext("\n".repeat(i - 1) + text.padEnd(500 - i), "made.js");
      for (let call = 0; call < 3; call++) made();
      if (i % 8 === 0) globalThis.gc();
    }
  },
  // Needs --allow-natives-syntax.
  discarded() {
    vm.runInThisContext(`(function round(change) {
      %NeverOptimizeFunction(change);
      for (let i = 0; i < 10; i++) {
        const make = new Function("change", "const settings = { step: 1, k" + i + ": 0 };" +
          "function inner(now) { return change(settings, now) + settings.step; }\\n" +
          "return [inner, function guess(now) {\\n const a = inner(now);\\n return a + 1; }];" +
          "\\n//# sourceURL=guess.js");
        const [inner, guess] = make(change);
        %PrepareFunctionForOptimization(inner);
        %PrepareFunctionForOptimization(guess);
        guess(false);
        guess(false);
        %OptimizeFunctionOnNextCall(guess);
        guess(true);
      }
    })`)(change);
  },
  untilTold() {
    console.log("ready");
    fs.readSync(0, Buffer.alloc(1));
    shapes.classes();
  },
};

// Once tacho reads a process's frames, each sample preempts it. This gives up after five seconds.
function awaitReader() {
  for (let tries = 0, preemptions = 0; tries < 100 && preemptions < 35; tries++) {
    const before = process.resourceUsage();
    let now = before;
    while (now.userCPUTime + now.systemCPUTime < before.userCPUTime + before.systemCPUTime + 50000) {
      now = process.resourceUsage();
    }
    preemptions = now.involuntaryContextSwitches - before.involuntaryContextSwitches;
  }
}

async function main() {
  awaitReader();
  await null;
  for (const name of process.argv.slice(2)) await shapes[name]();
}

if (isMainThread) main();
else right();
