# A thin front for CMake. run, test, lint and bench first install what they need.
BUILD ?= build
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory

.PHONY: all run test lint format bench clean
.NOTPARALLEL:

all:
	cmake -S . -B $(BUILD)
	cmake --build $(BUILD) --parallel $(JOBS)

run: setup-build all
	scripts/demo.sh $(BUILD)

test: setup-test all
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error

lint: setup-lint all
	scripts/lint.py --build $(BUILD) --jobs $(JOBS)

format: setup-lint
	scripts/lint.py --format

bench: setup-bench all
	bench/run.py --build $(BUILD) $(BENCH_FLAGS)

setup-%:
	@scripts/setup.sh $*

clean:
	rm -rf $(BUILD)
