PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
PYTEST ?= $(firstword $(shell command -v pytest-3) pytest)

LIBRARIES := libcurl libarchive libcrypto jansson yaml-0.1 sqlite3
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
COMPILE := -std=c11 -D_GNU_SOURCE -Isrc $(WARNINGS) $(shell $(PKG_CONFIG) --cflags $(LIBRARIES))
# libcurl is loaded when it is needed; src/fetch/download.c says why.
LDLIBS += $(shell $(PKG_CONFIG) --libs $(filter-out libcurl,$(LIBRARIES))) -ldl
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

SOURCES := $(sort $(wildcard src/*/*.c))
UNIT_SOURCES := $(sort $(wildcard tests/unit/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
MAIN := $(BUILD)/src/cli/main.o
C_FILES := $(SOURCES) $(UNIT_SOURCES) $(wildcard src/*/*.h tests/unit/*.h)
SCRIPTS := .ci/run $(filter-out %.txt,$(wildcard scripts/*)) $(wildcard recipes/*/*.sh recipes/*/tests/*.sh)
BENCHES ?= $(filter-out common corpus,$(basename $(notdir $(wildcard bench/*.py))))

.PHONY: all check check-sanitized bench corpus lint format docs install clean

all: $(BUILD)/hpcpkg

$(BUILD)/hpcpkg: $(MAIN) $(BUILD)/libhpcpkg.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/libhpcpkg.a: $(filter-out $(MAIN),$(OBJECTS))
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/unit-tests: $(UNIT_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/libhpcpkg.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) -lcmocka

check: $(BUILD)/hpcpkg $(BUILD)/unit-tests
	$(BUILD)/unit-tests
	HPCPKG=$(abspath $(BUILD)/hpcpkg) $(PYTEST) -q tests

check-sanitized:
	$(MAKE) check BUILD=build/sanitized CFLAGS='$(SANITIZE)'

bench: $(BUILD)/hpcpkg
	set -e; for part in $(BENCHES); do python3 bench/$$part.py $(BUILD)/hpcpkg; done

corpus: $(BUILD)/hpcpkg
	python3 bench/corpus.py $(BUILD)/hpcpkg

lint: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(SOURCES) $(UNIT_SOURCES))
	clang-format --dry-run --Werror $(C_FILES)
	$(MAKE) BUILD=build/strict CFLAGS='-O2 -Werror' build/strict/hpcpkg build/strict/unit-tests
	shellcheck -x $(SCRIPTS)
	flake8
	mypy --strict bench

$(BUILD)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- $(COMPILE)
	@touch $@

format:
	clang-format -i $(C_FILES)

docs: $(BUILD)/hpcpkg
	$(BUILD)/hpcpkg help --markdown > docs/commands.md

install: $(BUILD)/hpcpkg
	install -D -m 755 $(BUILD)/hpcpkg "$(DESTDIR)$(PREFIX)/bin/hpcpkg"
	rm -rf "$(DESTDIR)$(PREFIX)/share/hpcpkg/recipes"
	find recipes -type f -exec install -D -m 644 {} "$(DESTDIR)$(PREFIX)/share/hpcpkg/{}" \;

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/src/*/*.d $(BUILD)/tests/unit/*.d)
