# A thin front for Meson and the scripts of tools/.
FUZZ_SECONDS = 60

.PHONY: all demo test lint bench arm64 fuzz clean
.NOTPARALLEL:

all:
	@tools/build plain

demo:
	@tools/install-packages build
	@tools/build plain
	@demo/run

test:
	@tools/install-packages build test guest
	@tools/test

lint:
	@tools/install-packages build test lint
	@tools/lint

# make bench BENCH='basics reading.node' runs only those.
bench:
	@tools/install-packages build bench
	@tools/get-peers >/dev/null
	@tools/build plain
	@bench/run $(BENCH)

arm64:
	@tools/install-packages build guest
	@tools/build arm64

# make fuzz FUZZ=NAME runs only tests/fuzz/fuzz_NAME.c.
fuzz:
	@tools/install-packages build test fuzz
	@tools/fuzz $(FUZZ_SECONDS) $(FUZZ)

clean:
	rm -rf build build-*/
