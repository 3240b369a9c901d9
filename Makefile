# `make help` lists the targets. Sources are found by folder, so a new file needs no line here.
MAKEFLAGS += --no-builtin-rules --no-print-directory --silent
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += --jobs=$(shell nproc)
endif

PREFIX ?= /usr/local
export PICKET_VENV ?= .venv
PYTHON := PYTHONPATH=tests $(PICKET_VENV)/bin/python

# VARIANT=release builds into build/, any other into build/VARIANT/.
VARIANT ?= release
BUILD := $(if $(filter release,$(VARIANT)),build,build/$(VARIANT))

release_CFLAGS := -O2 -flto=auto -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection
release_LDLIBS := -ljemalloc
plain_CFLAGS := -O2 # links quickly, for the mutants
asan_CFLAGS := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
tsan_CFLAGS := -O1 -fsanitize=thread
fuzz_CFLAGS := $(asan_CFLAGS) -fsanitize=fuzzer-no-link -D__SANITIZE_ADDRESS__ # clang 14 lacks it

PACKAGES := liblzf $(shell pkg-config --exists msgpack-c 2>/dev/null && echo msgpack-c || echo msgpack)
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wvla -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wno-unused-parameter -Wno-missing-field-initializers
ALL_CPPFLAGS = -std=c11 -D_GNU_SOURCE -iquote . $(shell pkg-config --cflags $(PACKAGES) luajit) $(CPPFLAGS)
ALL_CFLAGS = -g -fPIE -pthread $(WARNINGS) $($(VARIANT)_CFLAGS) $(CFLAGS)
ALL_LDFLAGS = -pie -Wl,--as-needed,-z,relro,-z,now $(LDFLAGS)
PURE_LDLIBS = $(shell pkg-config --libs $(PACKAGES)) -lisal -lm $($(VARIANT)_LDLIBS)
ALL_LDLIBS = -lev -lssl -lcrypto -llua5.1-cjson $(shell pkg-config --libs luajit) $(PURE_LDLIBS)

C_FILES := $(sort $(shell find common node replication lock sentinel cli $(wildcard tests) -name '*.[ch]'))
SOURCES := $(filter %.c,$(C_FILES))
PROGRAMS := $(BUILD)/picket-node $(BUILD)/picket-sentinel $(BUILD)/picket
LIBRARY := $(BUILD)/libpicket.a
SIM_LIBRARY := $(BUILD)/libsim.a
SIM_SOURCES := $(filter tests/sim/% common/base/% common/peer/% replication/% lock/% sentinel/%, \
	$(filter-out $(wildcard */driver/*.c */main.c),$(SOURCES)))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(filter tests/unit/%_test.c,$(SOURCES)))
SETUPS := $(addprefix setup-,build install deb test operations clients chaos lint fuzz)

objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(1))
FUZZ_OBJECTS = $(call objects,$(filter tests/fuzz/%,$(SOURCES)))
link = echo "LINK $@" && mkdir -p $(@D) && $(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^

# A target that sets up builds in a second make, which starts once the packages are there.

all: $(PROGRAMS) ## build the three programs into build/

run: setup-build ## set up, build, and run a group on loopback with its data in data/
	$(MAKE) all
	$(BUILD)/picket up --dir data $(ARGS)

install: setup-install ## put the programs, manual pages and systemd units under DESTDIR/PREFIX
	$(MAKE) all man
	install -v -D -t "$(DESTDIR)$(PREFIX)/bin" $(PROGRAMS)
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/man/man1" $(BUILD)/man/*.1
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/picket" packaging/*.conf
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/lib/systemd/system" packaging/*.service

man: $(PROGRAMS)
	packaging/make-man.sh $(BUILD)

deb: setup-deb ## build a Debian package into build/
	rm -rf build/deb
	$(MAKE) VARIANT=release install PREFIX=/usr DESTDIR=build/deb/debian/picket >/dev/null
	packaging/make-deb.sh build/deb

image: ## build the Docker image picket, on BASE or Debian's slim image
	docker/make-image.sh $(BASE)

test: setup-test ## set up, then run the unit tests, the simulator and pytest under ASan and UBSan
	$(MAKE) VARIANT=asan all unit build/asan/sim
	$(MAKE) VARIANT=release all
	build/asan/sim --jobs $(shell nproc)
	$(PYTHON) -m pytest --numprocesses=$$((2 * $$(nproc))) $(ARGS) # a test mostly waits

unit: $(UNIT_TESTS:=.passed) ## run the unit tests that a change affects

sim: setup-build ## run the simulator for about ten minutes
	$(MAKE) $(BUILD)/sim
	$(BUILD)/sim --jobs $(shell nproc) $(or $(ARGS),--times 100)

mutants: setup-build ## remove each safety rule in turn, and see that the simulator then fails
	$(MAKE) VARIANT=plain run-mutants

run-mutants: $(BUILD)/sim
	python3 scripts/mutants.py --sim $< --compiler "$(CC) $(ALL_CPPFLAGS) -O1" \
		--libraries "$(SIM_LIBRARY) $(PURE_LDLIBS)" $(ARGS)

fuzz: setup-fuzz ## fuzz each parser, and sequences of commands, for ten minutes
	$(MAKE) VARIANT=fuzz CC=clang build/fuzz/guided
	python3 tests/fuzz --fuzzer build/fuzz/guided $(ARGS)

fuzz-brief: setup-fuzz ## the same for a second each, on the library that `make test` has built
	$(MAKE) VARIANT=asan build/asan/libpicket.a
	$(MAKE) VARIANT=fuzz CC=clang build/fuzz/brief
	python3 tests/fuzz --fuzzer build/fuzz/brief --seconds 1 $(ARGS)

chaos: setup-chaos ## run faults against hosts in network namespaces, and check the clients' histories
	$(MAKE) VARIANT=asan all
	$(MAKE) VARIANT=release all
	$(PYTHON) -m chaos $(ARGS)

test-compat: setup-test ## send a million random commands to Picket and to Redis, and compare
	$(MAKE) VARIANT=asan build/asan/picket-node build/asan/picket-sentinel
	$(PYTHON) -m compat $(ARGS)
	$(if $(ARGS),,$(PYTHON) -m compat.failover)

test-secure: setup-test ## run the failover and lock tests with TLS only and the default user off
	$(MAKE) VARIANT=asan all
	PICKET_TEST_SECURE=1 $(PYTHON) -m pytest --numprocesses=logical $(ARGS) \
		$(patsubst %,tests/integration/test_%.py,failover fence locks lock_queues cli_lock)

test-operations: setup-operations ## run Picket with promtool, redis_exporter and twemproxy
	$(MAKE) VARIANT=asan all
	PATH="$(CURDIR)/build/outside/usr/bin:$(CURDIR)/build/outside/usr/sbin:$$PATH" \
		$(PYTHON) -m pytest --numprocesses=logical tests/operations $(ARGS)

test-clients: setup-clients ## have other people's clients work through two failovers
	$(MAKE) VARIANT=asan all build/clients/queue
	$(PYTHON) -m pytest --numprocesses=logical tests/clients $(ARGS)

test-redis-py: setup-clients ## run the tests of redis-py against Picket and against Redis
	$(MAKE) VARIANT=asan build/asan/picket-node
	$(PYTHON) -m clients.redis_py $(ARGS)

test-docker: setup-test ## run the compose group under a client, and break its containers
	$(PYTHON) -m pytest tests/deployment/test_compose.py $(ARGS)

test-install: setup-test ## try the README, `make install` and the package in clean containers
	$(PYTHON) -m pytest tests/deployment/test_install.py $(ARGS)

test-full-sync: setup-test ## sync 2 GB, or ARGS megabytes, to a follower under heavy writes
	$(MAKE) VARIANT=release all build/load
	$(PYTHON) -m bench.full_sync $(ARGS)

test-growth: setup-test ## see that time and memory grow no faster than the input
	$(MAKE) VARIANT=release all
	$(PYTHON) -m bench.growth

test-threads: setup-test ## run the tests that use worker threads under ThreadSanitizer
	$(MAKE) VARIANT=tsan all
	PICKET_BUILD=build/tsan $(PYTHON) -m pytest --numprocesses=logical $(ARGS) \
		$(patsubst %,tests/integration/test_%.py,persistence full_sync functions failover locks sentinel_surroundings)

test-many-locks: setup-test ## hold a million locks, and queue 5,000 clients for one
	$(MAKE) VARIANT=release all build/load
	$(PYTHON) -m bench.many_locks $(ARGS)

soak: setup-test ## see that memory, descriptors and disk use level off in 30 minutes of faults
	$(MAKE) VARIANT=release all
	PICKET_BUILD=$(or $(PICKET_BUILD),build) $(PYTHON) -m soak $(ARGS)

bench: setup-test ## measure Picket beside Redis and Valkey
	$(MAKE) VARIANT=release all build/load build/lock_load
	$(PYTHON) -m bench $(ARGS)

bench-scale: setup-test ## measure Picket alone with 1, 10 and 50 million keys, in 5 GB of memory
	$(MAKE) VARIANT=release all build/load
	$(PYTHON) -m bench.scale $(ARGS)

lint: setup-lint ## check layers, format, warnings and types, and that the mutants and docs are fresh
	$(PYTHON) scripts/check_layers.py $(C_FILES)
	$(PYTHON) scripts/mutants.py --check
	$(MAKE) references
	for page in build/docs/*; do diff -u docs/ $$page || { echo "run make docs"; exit 1; }; done
	$(PYTHON) -m ruff check --quiet
	$(PYTHON) -m ruff format --quiet --diff
	$(PYTHON) -m mypy --no-error-summary
	$(MAKE) --keep-going lint-c

FILES ?= $(C_FILES)
lint-c: $(patsubst %.c,build/lint/%.passed,$(filter %.c,$(FILES))) ## check only the C in FILES
	clang-format --dry-run --Werror $(FILES)

docs: references ## write the pages on commands and directives from their tables
	cp build/docs/* docs/

references:
	$(MAKE) VARIANT=asan build/asan/picket-node build/asan/picket-sentinel
	mkdir -p build/docs
	python3 scripts/command_reference.py build/asan/picket-node >build/docs/commands.md
	python3 scripts/directive_reference.py build/asan/picket-node build/asan/picket-sentinel \
		>build/docs/directives.md

format: setup-lint ## format the C and the Python
	clang-format -i $(C_FILES)
	$(PYTHON) -m ruff check --quiet --select I --fix
	$(PYTHON) -m ruff format --quiet

clean: ## remove build/
	rm -rf build

help: ## show this list
	awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-16s %s\n", $$1, $$2 }' Makefile
	echo 'ARGS="..." goes to the program that a target runs: make bench ARGS=--help'

$(SETUPS): setup-%:
	CC="$(CC)" scripts/setup.sh $*

build/libraries.found: scripts/setup.sh
	CC="$(CC)" scripts/setup.sh check
	mkdir -p $(@D) && touch $@

$(BUILD)/objects/%.o: %.c | build/libraries.found
	echo "CC $<" && mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

# Comparisons of single letters teach the fuzzer nothing, and tracing them would take half its time.
build/fuzz/objects/common/base/%.o build/fuzz/objects/tests/%.o: \
	fuzz_CFLAGS += -fno-sanitize-coverage=trace-cmp

$(LIBRARY): $(call objects,$(filter-out tests/% %/main.c,$(SOURCES)))
$(SIM_LIBRARY): $(call objects,$(SIM_SOURCES))
$(LIBRARY) $(SIM_LIBRARY):
	rm -f $@ && $(AR) qcsT $@ $^

$(BUILD)/picket-node: $(call objects,node/main.c) $(LIBRARY)
	$(link) $(ALL_LDLIBS)
$(BUILD)/picket-sentinel: $(call objects,sentinel/main.c) $(LIBRARY)
	$(link) $(ALL_LDLIBS)
$(BUILD)/picket: $(call objects,cli/main.c) $(LIBRARY)
	$(link) $(ALL_LDLIBS)
$(BUILD)/sim: $(SIM_LIBRARY)
	$(link) $(PURE_LDLIBS)
$(BUILD)/load $(BUILD)/lock_load: $(BUILD)/%: $(call objects,tests/bench/%.c $(filter common/base/%,$(SOURCES)))
	$(link) -lssl -lcrypto $(PURE_LDLIBS)
build/clients/queue: $(call objects,tests/clients/apps/queue.c)
	$(link) -lhiredis
$(BUILD)/guided: $(FUZZ_OBJECTS) $(LIBRARY)
	$(link) -fsanitize=fuzzer $(ALL_LDLIBS)
$(BUILD)/brief: $(FUZZ_OBJECTS) build/asan/libpicket.a
	$(link) -fsanitize=fuzzer $(ALL_LDLIBS)
$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/objects/%.o $(LIBRARY)
	$(link) -lcmocka $(ALL_LDLIBS)

$(BUILD)/tests/unit/%.passed: $(BUILD)/tests/unit/%
	echo "TEST $<"
	$< >$@ 2>&1 || { cat $@; false; }

build/lint/%.passed: %.c .clang-tidy
	echo "LINT $<" && mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(WARNINGS) -Werror -fsyntax-only -MMD -MP -MT $@ -MF $(@:.passed=.d) $<
	clang-tidy --quiet $< -- $(ALL_CPPFLAGS) >$@ 2>&1 || { cat $@; false; }

.PHONY: all run install man deb image test unit sim mutants run-mutants fuzz fuzz-brief chaos soak bench \
	bench-scale lint lint-c docs references format clean help $(SETUPS) \
	$(addprefix test-,compat secure operations clients redis-py docker install full-sync many-locks growth threads)
.DELETE_ON_ERROR:
-include $(SOURCES:%.c=$(BUILD)/objects/%.d) $(SOURCES:%.c=build/lint/%.d)
