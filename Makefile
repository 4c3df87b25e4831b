# `make` builds build/unskew. The other targets are in mk/.
VERSION := 0.2.0
BUILD ?= build
CFLAGS ?= -O2 -g
# Debian's Python packages are installed for the system's interpreter, which need not be first on PATH.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
JOBS := -j$(shell getconf _NPROCESSORS_ONLN)

FOLDERS := api service parsers storage model base
SOURCES := $(sort $(shell find $(FOLDERS) -name '*.c'))
EMBEDDED := $(wildcard openapi.yaml) $(sort $(shell find $(FOLDERS) -type f ! -name '*.[ch]' ! -name '.*'))
LIBRARY_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out api/main.c,$(SOURCES))) $(BUILD)/embedded.o

# Asked for on first use, when the packages are installed. libcurl is not linked: base/http_client.c loads it.
LIBRARIES := glib-2.0 jansson libmicrohttpd gnutls sqlite3 libarchive zlib libisal libzstd liblz4 snappy liblzf libxxhash
LIBRARY_CFLAGS = $(eval LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES))))$(LIBRARY_CFLAGS)
LIBRARY_LIBS = -Wl,--as-needed $(shell pkg-config --libs $(LIBRARIES)) -pthread -lm $(EXTRA_LIBS)
PROJECT_CFLAGS = -std=gnu11 -D_GNU_SOURCE -DUNSKEW_VERSION='"$(VERSION)"' -I. -pthread -Wall -Wextra -Wshadow \
	-Wno-missing-field-initializers $(LIBRARY_CFLAGS)

.PHONY: all clean
all: packages-build
	@$(MAKE) --no-print-directory $(JOBS) $(BUILD)/unskew

packages-%:
	@scripts/install-packages $*

$(BUILD)/unskew: $(BUILD)/api/main.o $(LIBRARY_OBJECTS)
	@echo "  LD $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARY_LIBS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/embedded.o: $(EMBEDDED) scripts/embed base/embedded.h
	@mkdir -p $(@D)
	@scripts/embed $(EMBEDDED) | $(CC) $(PROJECT_CFLAGS) $(CFLAGS) -xc -c -o $@ -

clean:
	rm -rf $(BUILD)

include $(wildcard mk/*.mk)
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
