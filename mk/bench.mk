# BENCH picks among tests/bench/bench_NAME.py: NAME for all of one, or logs:PART for a part of that.
# Large inputs are made once and kept in BENCH_LOGS, or in the user's cache.
# Those that need no Spark job come first.
BENCH_FIRST := logs streams tls runs counts refresh plan
BENCH ?= $(BENCH_FIRST) $(filter-out $(BENCH_FIRST),$(patsubst tests/bench/bench_%.py,%,$(wildcard tests/bench/bench_*.py)))
export BENCH_LOGS

.PHONY: bench
bench: all packages-test packages-bench
	@$(MAKE) --no-print-directory $(JOBS) $(BUILD)/decode $(BUILD)/simdjson-peer
	@python=$(SPARK_4); for pick in $(BENCH); do \
		$$python tests/bench/bench_$$(echo $$pick | sed 's/:/ /; s/[^ ]*/&.py/') || exit; done

$(BUILD)/decode: $(BUILD)/tests/bench/decode.o $(LIBRARY_OBJECTS)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARY_LIBS)

$(BUILD)/simdjson-peer: tests/bench/simdjson_peer.cpp
	@$(CXX) -std=c++17 -O3 -march=native -DNDEBUG -Wall -Wextra -o $@ $< -lsimdjson
