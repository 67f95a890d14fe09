#include "symbols/runtime.h"

#include "base/text.h"

/* Recordings keep the index, so new rows go at the end. */
static const struct runtime {
	const char *files[3]; /* how the names of its program and library begin */
	const char *hint;
} runtimes[] = {
	{ { NULL },
	  "have the runtime write /tmp/perf-PID.map: node --perf-basic-prof, python -X perf, "
	  "DOTNET_PerfMapEnabled=1" },
	{ { "node", "libnode" },
	  "'tacho record -g' reads the functions of Node 18, 20, 22 and 24 on x86-64, "
	  "except in a process's first samples; for those, and for WebAssembly, "
	  "run node with --perf-basic-prof" },
	{ { "java", "libjvm" },
	  "'tacho record -g' reads the methods of JDK 11, 17, 21 and 25 on x86-64 from the JVM, "
	  "but "
	  "for its first samples and those whose thread ran on before it was read" },
	{ { "python", "libpython" },
	  "run Python 3.12 or later with -X perf, or set PYTHONPERFSUPPORT=1" },
	{ { "dotnet", "libcoreclr" }, "set DOTNET_PerfMapEnabled=1" },
	{ { "beam." }, "run erl with +JPperf true" },
	{ { "ruby", "libruby" }, "run ruby with --yjit-perf" },
	{ { "php" }, "run php with -d opcache.jit_debug=0x10" },
	{ { "julia", "libjulia" }, "set ENABLE_JITPROFILING=1" },
	{ { "wasmtime" }, "run wasmtime with --profile=perfmap" },
	{ { "luajit", "libluajit" }, "build LuaJIT with -DLUAJIT_USE_PERFTOOLS" },
	{ { "deno" }, "run deno with --v8-flags=--perf-basic-prof" },
	{ { "chrom", "electron" }, "run it with --no-sandbox --js-flags=--perf-basic-prof" },
	{ { "mono", "libmono" }, "run mono with --jitmap" },
	{ { "qemu-" }, "run QEMU 8 or later with -perfmap" },
};

uint32_t runtime_of_file(const char *name)
{
	for (uint32_t i = 0; i < COUNT_OF(runtimes); i++)
		for (const char *const *file = runtimes[i].files; *file; file++)
			if (text_after(name, *file))
				return i;
	return 0;
}

const char *runtime_hint(uint32_t runtime)
{
	return runtimes[runtime < COUNT_OF(runtimes) ? runtime : 0].hint;
}
