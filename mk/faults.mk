# The slow tests of the service (kills, a full disk, floods, data races), and the fixture of each schema version.
.PHONY: test-faults test-threads schema-fixture
test-faults: all packages-test
	$(PYTHON) -m pytest tests/faults

# GLib's slice allocator passes memory between threads in ways that ThreadSanitizer cannot see.
test-threads: packages-build packages-test
	@$(MAKE) --no-print-directory $(JOBS) BUILD=$(BUILD)/tsan CFLAGS='-O1 -g1 -fsanitize=thread' $(BUILD)/tsan/unskew
	G_SLICE=always-malloc TSAN_OPTIONS=suppressions=$(abspath tests/support/tsan.suppressions) \
		UNSKEW=$(abspath $(BUILD)/tsan/unskew) $(API_TESTS)

schema-fixture: all packages-test
	$(PYTHON) tests/support/make_schema_fixture.py

# Stored facts must not depend on the compiler or its options.
.PHONY: test-formats
test-formats: packages-build packages-test packages-fuzz
	@$(MAKE) --no-print-directory $(JOBS) BUILD=$(BUILD)/O0 CFLAGS=-O0 $(BUILD)/O0/unskew
	UNSKEW=$(abspath $(BUILD)/O0/unskew) $(PYTHON) -m pytest tests/api/test_schema_versions.py
	@$(MAKE) --no-print-directory $(JOBS) BUILD=$(BUILD)/clang CC=clang CFLAGS=-O1 $(BUILD)/clang/unskew
	UNSKEW=$(abspath $(BUILD)/clang/unskew) $(PYTHON) -m pytest tests/api/test_schema_versions.py
