# A thin front for CMake. run, test, lint and bench first install what they need.
BUILD ?= build
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory

.PHONY: all clean

all:
	cmake -S . -B $(BUILD)
	cmake --build $(BUILD) --parallel $(JOBS)

clean:
	rm -rf $(BUILD)
