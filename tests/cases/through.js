// node --perf-basic-prof through.js: time is in outer;inner, and in V8's own JSON code below them.
function inner(rows) {
  return JSON.stringify(rows).length;
}

function outer() {
  const rows = Array.from({ length: 2000 }, (_, i) => ({ value: i / 7 }));
  let total = 0;
  for (let i = 0; i < 500; i++) total += inner(rows);
  return total;
}

outer();
