# libFuzzer targets, tests/fuzz/fuzz_NAME.c, under ASan and UBSan. FUZZ=NAME picks some.
FUZZ ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 600
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_RUN = G_SLICE=always-malloc $(FUZZ_BUILD)/fuzz-$* -timeout=25 -artifact_prefix=$(FUZZ_BUILD)/$*-

.PHONY: fuzz test-fuzz fuzz-programs
fuzz: $(FUZZ:%=explore-%)
test-fuzz: $(FUZZ:%=replay-%)

fuzz-programs: packages-build packages-fuzz
	@$(MAKE) --no-print-directory $(JOBS) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' \
		$(FUZZ:%=$(FUZZ_BUILD)/fuzz-%)

.PRECIOUS: $(BUILD)/%.o
$(BUILD)/fuzz-%: $(BUILD)/tests/fuzz/fuzz_%.o $(BUILD)/tests/support/plan_text.o $(LIBRARY_OBJECTS)
	@echo "  LD $@"
	@$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBRARY_LIBS)

# What a campaign finds stays in the build folder, so the next one starts from there.
explore-%: fuzz-programs
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	@echo "  FUZZ $* for $(FUZZ_SECONDS) s"
	@$(FUZZ_RUN) -max_total_time=$(FUZZ_SECONDS) $(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) \
		$(FUZZ_BUILD)/corpus/$* tests/fuzz/seeds/$* >$(FUZZ_BUILD)/$*.log 2>&1 || { tail -n 60 $(FUZZ_BUILD)/$*.log; exit 1; }
	@tail -n 1 $(FUZZ_BUILD)/$*.log

replay-%: fuzz-programs
	@echo "  REPLAY $*: $(words $(wildcard tests/fuzz/seeds/$*/*)) seeds"
	@$(FUZZ_RUN) tests/fuzz/seeds/$*/* >$(FUZZ_BUILD)/$*.log 2>&1 || { tail -n 60 $(FUZZ_BUILD)/$*.log; exit 1; }
