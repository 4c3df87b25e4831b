# Tests that need no network and no Spark. C tests link into one program; Python tests drive build/unskew.
UNIT_SOURCES := $(sort $(shell find tests -name 'test_*.c') $(wildcard tests/support/*.c))
# Line numbers are all that a report needs, and full debugging data slows these builds by a third.
SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
# The tests often wait for the service, so there are more workers than a small machine has cores.
API_TESTS = $(PYTHON) -m pytest -n 4 --dist loadfile tests/api
export UNSKEW = $(abspath $(BUILD)/unskew)

.PHONY: test test-programs test-sanitize pin-diagnosis
test: test-programs
	$(BUILD)/unit-tests
	$(API_TESTS)

test-programs: packages-build packages-test
	@$(MAKE) --no-print-directory $(JOBS) $(BUILD)/unskew $(BUILD)/unit-tests

# tests/service/test_refresh.c stands between the service and its self-check.
$(BUILD)/unit-tests: $(UNIT_SOURCES:%.c=$(BUILD)/%.o) $(LIBRARY_OBJECTS)
	@echo "  LD $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARY_LIBS) $(shell pkg-config --libs check) -Wl,--wrap=self_check_plan

# Records the reports that go with DIAGNOSIS_VERSION. UNRELEASED=1 lets a version that no user has yet change.
pin-diagnosis: all
	PYTHONPATH=tests/support $(PYTHON) tests/api/test_diagnosis_version.py $(if $(UNRELEASED),--unreleased)

# GLib's slice allocator would hide leaks from LeakSanitizer.
test-sanitize:
	G_SLICE=always-malloc $(MAKE) test BUILD=$(BUILD)/asan CFLAGS='$(SANITIZE)'
