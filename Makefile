# A thin front for CMake. Its jobs first install what they need.
BUILD ?= build
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
MAKEFLAGS += --no-print-directory

.PHONY: all coaxcc run install package test test-windows test-firmware test-cross lint format bench clean
.NOTPARALLEL:

# $(call build,TARGET)
define build
cmake -S . -B $(BUILD)
cmake --build $(BUILD) --target $(1) --parallel $(JOBS)
endef

all coaxcc:
	$(call build,$@)

run: setup-build
	$(call build,coax_demo)
	scripts/demo.sh $(BUILD)

# Configuring again under sudo would leave root's files in the user's build.
install:
	test -f $(BUILD)/CMakeCache.txt || cmake -S . -B $(BUILD)
	cmake --build $(BUILD) --target coax_product --parallel $(JOBS)
	cmake --install $(BUILD) --prefix "$(patsubst ~/%,$(HOME)/%,$(PREFIX))"

package: setup-package
	$(call build,coax_product)
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)

test: setup-test all
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error

test-windows: setup-windows coaxcc
	tests/cross/run.py windows --build $(BUILD) --jobs $(JOBS)

test-firmware: setup-firmware coaxcc
	cmake -S examples/firmware -B $(BUILD)/firmware --toolchain "$(CURDIR)/cmake/cortex-m3.cmake" \
		-DCOAX_HOST_COAXCC="$(abspath $(BUILD))/bin/coaxcc"
	cmake --build $(BUILD)/firmware --parallel $(JOBS)
	COAX_BUILD=$(BUILD) python3 -B -m unittest -v tests/firmware/on_board.py
	qemu-system-arm -M mps2-an385 -nographic -semihosting -kernel $(BUILD)/firmware/firmware.elf </dev/null

test-cross: setup-cross coaxcc
	for target in aarch64 i686 s390x; do \
		tests/cross/run.py $$target --build $(BUILD) --jobs $(JOBS) || exit; \
	done

lint: setup-lint all
	scripts/lint.py --build $(BUILD) --jobs $(JOBS)

format: setup-lint
	scripts/lint.py --format

bench: setup-bench
	bench/run.py --build $(BUILD) $(BENCH_FLAGS)

setup-%:
	@scripts/setup.sh $*

clean:
	rm -rf $(BUILD)
