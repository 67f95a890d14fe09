# A thin front for Meson and the scripts of tools/.
PREFIX ?= /usr/local
FUZZ_SECONDS = 60

.PHONY: all install uninstall deb demo check test check-release lint bench arm64 fuzz clean
.NOTPARALLEL:

all:
	@tools/build plain

install:
	@tools/install-packages build
	@tools/build plain
	@DESTDIR="$(DESTDIR)" tools/install "$(PREFIX)"

uninstall:
	@DESTDIR="$(DESTDIR)" tools/install --remove "$(PREFIX)"

deb:
	@tools/install-packages build deb
	@tools/build-deb

demo:
	@tools/install-packages build
	@tools/build plain
	@demo/run

check:
	@tools/install-packages build test
	@tools/test quick

# make test STAGES='plain guest' runs only those.
test:
	@tools/install-packages build test guest
	@tools/test $(STAGES)

check-release:
	@tools/install-packages build test deb release
	@/usr/bin/python3 -m pytest -v tests/release

lint:
	@tools/install-packages build test lint
	@tools/lint

# make bench BENCH='basics reading.node' runs only those.
bench:
	@tools/install-packages build bench >&2
	@tools/get-peers >/dev/null
	@tools/build plain >&2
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
