# Short names for the CMake workflow presets. Each target first installs the Debian packages that it lacks.
JOBS ?= $(shell nproc)
FUZZERS ?= proc kernel_files options series verdicts ring dump malloc_heap
export CMAKE_BUILD_PARALLEL_LEVEL = $(JOBS)
export CTEST_PARALLEL_LEVEL = $(JOBS)
need = @scripts/install-packages build
# Installing these would start them as listening services.
unpack_servers = @scripts/unpack-packages "$$(dpkg --print-architecture)" build/servers \
	prometheus prometheus-node-exporter

.PHONY: all demo test test-sanitizers test-races test-aarch64 test-musl lint bench package lint-packages \
	ruby ruby-module test-ruby torture fuzz clean
.NOTPARALLEL:

all:
	$(need)
	cmake --workflow release

demo:
	$(need) demo
	cmake --workflow release
	@bench/run demo

test:
	$(need) workloads test package
	$(unpack_servers)
	cmake --workflow test

ruby-module:
	$(need) ruby
	[ -e build/build.ninja ] || cmake --preset release
	cmake --build build --target tine_command tine_gc tine_ruby

ruby: ruby-module
	JOBS=$(JOBS) scripts/build-ruby build/ruby

test-ruby: ruby-module
	JOBS=$(JOBS) tests/ruby/run

test-sanitizers:
	$(need) workloads test
	$(unpack_servers)
	cmake --workflow test-asan

test-races:
	$(need) test
	cmake --workflow test-tsan

test-aarch64:
	$(need) aarch64
	@scripts/unpack-packages arm64 build-aarch64/sysroot libcmocka0 libcmocka-dev liburing2 liburing-dev
	cmake --workflow test-aarch64

test-musl:
	$(need) test musl
	@scripts/build-musl-sysroot build-musl/sysroot
	cmake --workflow test-musl

lint:
	$(need) workloads test lint
	cmake --workflow build-tests
	scripts/lint

bench: all
	$(need) workloads bench
	bench/run libgc

package:
	$(need) package
	cmake --workflow package

lint-packages: package
	$(need) lintian
	lintian --fail-on error,warning build/*.deb

torture: MINUTES ?= 30
torture:
	$(need) workloads test
	cmake --workflow build-tests
	python3 -B tests/torture/torture.py build --minutes=$(MINUTES) $(if $(SEED),--first=$(SEED))

fuzz: MINUTES ?= 5
fuzz:
	$(need) test fuzz
	cmake --preset fuzz
	cmake --build --preset fuzz --target $(addprefix fuzz_,$(FUZZERS))
	set -e; for name in $(FUZZERS); do mkdir -p build-fuzz/corpus/$$name; \
	  build-fuzz/tests/fuzz/fuzz_$$name -max_total_time=$$(($(MINUTES) * 60)) -timeout=60 \
	    -artifact_prefix=tests/fuzz/corpus/$$name/ build-fuzz/corpus/$$name tests/fuzz/corpus/$$name; \
	done

clean:
	rm -rf build build-asan build-tsan build-fuzz build-aarch64 build-musl
