PREFIX ?= /usr/local
ZSH_COMPLETIONS ?= $(PREFIX)/share/zsh/site-functions
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
TESTS ?= tests
WORKERS ?= $(shell nproc)
PYTEST ?= $(firstword $(shell command -v pytest-3) pytest)

VERSION := $(shell cat VERSION)
RELEASE := $(BUILD)/hpcpkg-$(VERSION)
TARBALL := $(RELEASE).tar.gz
DOCUMENTS := $(wildcard *.md) docs examples stacks
SHIPPED := $(DOCUMENTS) Makefile VERSION hpcpkg.spec .ci .clang-format .clang-tidy .flake8 bench \
	completions debian lab recipes scripts src tests
SHARE = $(DESTDIR)$(PREFIX)/share

LIBRARIES := libcurl libarchive libcrypto jansson yaml-0.1 sqlite3
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
COMPILE := -std=c11 -D_GNU_SOURCE -DHPCPKG_VERSION='"$(VERSION)"' -Isrc $(WARNINGS) \
	$(shell $(PKG_CONFIG) --cflags $(LIBRARIES))
# libcurl is loaded when it is needed; src/fetch/http.c says why.
LDLIBS += $(shell $(PKG_CONFIG) --libs $(filter-out libcurl,$(LIBRARIES))) -ldl
# A third of the paths that the analyser would try in each function, so that CI keeps its time.
ANALYSIS := -Xclang -analyzer-config -Xclang max-nodes=75000
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

SOURCES := $(sort $(wildcard src/*/*.c))
UNIT_SOURCES := $(sort $(wildcard tests/unit/*.c))
TEST_SOURCES := $(sort $(wildcard tests/*/*.c tests/support/tools/*.c))
# The shim is a second program, which builds run in place of their compilers; see src/shim/shim.h.
SHIM := $(BUILD)/shim/shim.bin
SHIM_SOURCES := $(wildcard src/shim/*.c) src/elf/elf.c \
	$(patsubst %,src/util/%.c,arena diag fs map pattern proc text)
SHIM_CFLAGS := $(filter-out -fsanitize% -fno-sanitize% --coverage,$(CFLAGS))
EMBEDDED := $(SHIM) $(wildcard src/build/scripts/*.* src/modules/runtime/*.*)
OBJECTS := $(filter-out %/shim/main.o,$(SOURCES:%.c=$(BUILD)/%.o)) \
	$(patsubst %,$(BUILD)/embedded/%.o,$(notdir $(EMBEDDED)))
MAIN := $(BUILD)/src/cli/main.o
C_FILES := $(SOURCES) $(TEST_SOURCES) $(wildcard src/*/*.h tests/*/*.h)
SCRIPTS := .ci/run completions/hpcpkg.bash $(filter-out %.txt,$(wildcard scripts/*)) \
	lab/lab-ssh $(filter %.sh,$(EMBEDDED)) $(wildcard lab/*.sh recipes/*/*.sh recipes/*/tests/*.sh)
BENCHES ?= $(filter-out common corpus real servers simulation site_root synthetic,$(basename $(notdir $(wildcard bench/*.py))))

.PHONY: all check quick check-sanitized bench corpus lint format docs install dist deb rpm clean

all: $(BUILD)/hpcpkg

$(BUILD)/hpcpkg: $(MAIN) $(BUILD)/libhpcpkg.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/libhpcpkg.a: $(filter-out $(MAIN),$(OBJECTS))
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Only the command line knows the version, so that no hash or stored file can depend on it.
$(filter $(BUILD)/src/cli/%,$(OBJECTS)): VERSION

$(BUILD)/shim/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(CPPFLAGS) $(SHIM_CFLAGS) -MMD -MP -c -o $@ $<

$(SHIM): $(SHIM_SOURCES:%.c=$(BUILD)/shim/%.o)
	$(CC) $(SHIM_CFLAGS) $(filter-out -fsanitize%,$(LDFLAGS)) -s -o $@ $^

# Each embedded file becomes an array; see src/util/embedded.h.
$(foreach file,$(EMBEDDED),$(eval $(BUILD)/embedded/$(notdir $(file)).o: $(file)))
$(BUILD)/embedded/%.o:
	@mkdir -p $(@D)
	{ echo '#include <stddef.h>'; echo 'const unsigned char $(subst .,_,$*)[] = {'; \
	  od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g'; \
	  echo '0}; const size_t $(subst .,_,$*)_size = sizeof $(subst .,_,$*) - 1;'; } >$(@:.o=.c)
	$(CC) $(CFLAGS) -fno-lto -c -o $@ $(@:.o=.c)

$(BUILD)/unit-tests: $(UNIT_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/libhpcpkg.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) -lcmocka

# A file's tests go to one worker, so that they share its servers.
check: $(BUILD)/hpcpkg $(BUILD)/unit-tests
	HPCPKG=$(abspath $(BUILD)/hpcpkg) $(PYTEST) -q -rfEs -n $(WORKERS) --dist loadfile $(TESTS)

quick: TESTS = $(addprefix tests/,$(shell grep '\.py$$' tests/quick.txt))
quick: check

check-sanitized:
	$(MAKE) check BUILD=build/sanitized CFLAGS='$(SANITIZE)'

bench: $(BUILD)/hpcpkg
	set -e; for part in $(BENCHES); do python3 bench/$$part.py $(BUILD)/hpcpkg; done

corpus: $(BUILD)/hpcpkg
	python3 bench/corpus.py $(BUILD)/hpcpkg

lint: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(SOURCES) $(TEST_SOURCES))
	clang-format --dry-run --Werror $(C_FILES)
	$(MAKE) BUILD=build/strict CFLAGS='-O2 -Werror' build/strict/hpcpkg build/strict/unit-tests
	shellcheck -x $(SCRIPTS)
	flake8
	mypy --strict bench
	mypy --strict lab
	mypy --strict src/build/scripts/*.py

$(BUILD)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- $(COMPILE) $(ANALYSIS)
	@touch $@

format:
	clang-format -i $(C_FILES)

docs: $(BUILD)/hpcpkg
	$(BUILD)/hpcpkg help --markdown > docs/commands.md

install: $(BUILD)/hpcpkg
	install -D -m 755 $(BUILD)/hpcpkg "$(DESTDIR)$(PREFIX)/bin/hpcpkg"
	rm -rf "$(SHARE)/hpcpkg/recipes" "$(SHARE)/doc/hpcpkg"
	find recipes -type f -exec install -D -m 644 {} "$(SHARE)/hpcpkg/{}" \;
	umask 022 && $(BUILD)/hpcpkg help --man "$(SHARE)/man/man1"
	install -D -m 644 completions/hpcpkg.bash "$(SHARE)/bash-completion/completions/hpcpkg"
	install -D -m 644 completions/_hpcpkg "$(DESTDIR)$(ZSH_COMPLETIONS)/_hpcpkg"
	find $(DOCUMENTS) -type f -exec install -D -m 644 {} "$(SHARE)/doc/hpcpkg/{}" \;

dist:
	rm -rf $(RELEASE)
	mkdir -p $(RELEASE)
	cp -a $(SHIPPED) $(RELEASE)
	sed -i 's/@VERSION@/$(VERSION)/' $(RELEASE)/hpcpkg.spec $(RELEASE)/debian/changelog
	tar -czf $(TARBALL) --sort=name --owner=0 --group=0 --numeric-owner --mode=go=rX \
		--exclude=__pycache__ --exclude='.*_cache' -C $(BUILD) $(notdir $(RELEASE))
	rm -rf $(RELEASE)

# Both are built from the tarball, by a make that gets none of this one's settings.
deb: dist
	tar -xf $(TARBALL) -C $(BUILD)
	cd $(RELEASE) && env -u MAKEFLAGS -u BUILD dpkg-buildpackage -b --no-sign

rpm: dist
	env -u MAKEFLAGS -u BUILD rpmbuild -tb $(RPMBUILD_FLAGS) --define '_topdir $(abspath $(BUILD))/rpm' \
		--define '_rpmdir $(abspath $(BUILD))' --define '_rpmfilename %%{NVRA}.rpm' $(TARBALL)

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/src/*/*.d $(BUILD)/shim/src/*/*.d $(BUILD)/tests/unit/*.d)
