# Each test_NAME.c in tests/ is a program. `make check ONLY=NAME` builds and runs those whose
# path contains NAME, or any of several, and CK_RUN_CASE picks one test in them.
TEST_PACKAGES := check jansson
TEST_SOURCES := $(sort $(shell find tests -name 'test_*.c' -not -path 'tests/guest/*'))
CANDIDATES := $(if $(TEST_CONCURRENT),$(shell grep -lw CONCURRENT $(TEST_SOURCES)),$(TEST_SOURCES))
TEST_PROGRAMS := $(sort $(foreach source,$(CANDIDATES),$(foreach name,$(or $(ONLY),test_), \
	$(if $(findstring $(name),$(source)),$(source:%.c=$(BUILD)/%)))))
REFERENCE_TEST := tests/core/query/test_reference
TEST_PROGRAMS += $(addsuffix _colliding,$(filter %/$(REFERENCE_TEST),$(TEST_PROGRAMS)))
TEST_SUPPORT := $(BUILD)/libtests.a
WORKLOADS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/workloads/*.c))

.PHONY: check check-all check-asan check-tsan

check: $(BUILD)/pmutop $(WORKLOADS) $(TEST_PROGRAMS)
	@tests/layers.sh
	@tests/run.sh $(BUILD) $(TEST_PROGRAMS)

# It differs only in what `deps` installs for it.
check-all: check

# gcc's shared UBSan runtime ignores log_path beside ASan's, and tests/run.sh depends on it.
ASAN_FLAGS := -fsanitize=address,undefined -fno-sanitize-recover=all
STATIC_SANITIZERS = $(if $(findstring clang,$(shell $(CC) --version)),, \
	-static-libasan -static-libubsan)
# A report needs only lines, and the rest of the debug information adds a third to the build.
sanitized = BUILD=$(BUILD)/$(1) HARDENING= CFLAGS='-O1 -g1 -fno-omit-frame-pointer $(2)'

check-asan: | $(AFTER_DEPS)
	@$(MAKE) $(call sanitized,asan,$(ASAN_FLAGS)) LDFLAGS='$(LDFLAGS) $(STATIC_SANITIZERS)' check

# Without ONLY, it runs the tests that are marked CONCURRENT.
check-tsan: | $(AFTER_DEPS)
	@$(MAKE) $(call sanitized,tsan,-fsanitize=thread) $(if $(ONLY),,TEST_CONCURRENT=1) check

# Optimising a test's own code takes longer than running it.
$(TEST_SOURCES:%.c=$(BUILD)/%.o): OBJECT_FLAGS = -Og

$(TEST_SUPPORT): $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c tests/support/*/*.c))
	@rm -f $@
	@$(AR) rcs $@ $^

$(TEST_SOURCES:%.c=$(BUILD)/%): %: %.o $(TEST_SUPPORT) $(LIBRARY)
	@$(LINK) -o $@ $^ $(LIBRARIES) $(shell $(PKG_CONFIG) --libs $(TEST_PACKAGES))

# The comparison with the reference aggregator runs again with hashes of three bits, so that any
# identity which rests on a hash shows. All that it calls is built that way, but for the harness,
# whose random numbers are hashes.
COLLIDING_FOLDERS := util pmu/abi core/symbols/base core/model core/resolve core/query \
	core/views core/views/threads core/views/waits
COLLIDING_OBJECTS := $(patsubst %.c,$(BUILD)/colliding/%.o,$(wildcard $(COLLIDING_FOLDERS:=/*.c)) \
	core/symbols/saved_names.c core/probe/wait_reason.c core/probe/runtimes.c core/python/scripts.c \
	tests/support/random_profile.c $(wildcard tests/support/reference/*.c))

$(BUILD)/colliding/%.o: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@echo "CC $< (colliding)"
	@$(COMPILE) -Og -g1 -DHASH_MASK=7 -c -o $@ $<

$(BUILD)/colliding/all.a: $(COLLIDING_OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/$(REFERENCE_TEST)_colliding: $(BUILD)/colliding/$(REFERENCE_TEST).o \
		$(BUILD)/tests/support/harness.o $(BUILD)/colliding/all.a
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LIBRARIES) $(shell $(PKG_CONFIG) --libs $(TEST_PACKAGES))

-include $(wildcard $(COLLIDING_OBJECTS:.o=.d) $(BUILD)/colliding/$(REFERENCE_TEST).d)

# Workloads are the known answers, so the user's CFLAGS and the sanitizers stay out of them.
$(WORKLOADS) $(BUILD)/bench/load: $(BUILD)/%: tests/%.c $(wildcard tests/workloads/*.h) \
		| $(AFTER_DEPS)
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(DIALECT) $(WARNINGS) -O1 -g -fno-omit-frame-pointer -pthread -o $@ $(filter %.c,$^) \
		-ldl

$(BUILD)/workloads/troubled: $(wildcard tests/workloads/faults/*.[ch])
