C_FILES := $(sort $(shell find $(FOLDERS) tests -name '*.[ch]'))
LINT_STAMPS := $(patsubst %.c,$(BUILD)/lint/%.ok,$(filter %.c,$(C_FILES)))
# The steps that the static analyser may take in one function. Its own default, 225000, takes five times as long.
ANALYZER_NODES ?= 25000

.PHONY: lint lint-c format
lint: packages-build packages-test packages-lint
	clang-format --dry-run -Werror $(C_FILES)
	$(PYTHON) -m flake8
	shellcheck $(shell grep -rlE '^#!/.*sh$$' scripts .ci)
	scripts/check-layers
	@$(MAKE) --no-print-directory $(JOBS) lint-c

lint-c: $(LINT_STAMPS)

$(BUILD)/lint/%.ok: %.c $(filter %.h,$(C_FILES)) .clang-tidy
	@mkdir -p $(@D)
	@echo "  LINT $<"
	@$(CC) $(PROJECT_CFLAGS) -Werror -fsyntax-only $<
	@clang-tidy --quiet $< -- $(PROJECT_CFLAGS) -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES) \
		>$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

format:
	clang-format -i $(C_FILES)
