# The goals are listed by `make help`. Each family of them has its own file in make/.
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
VERSION := 0.2.0

# One goal builds in parallel. Several do not, since `clean all` or `check bench` must keep order.
JOBS ?= $(shell nproc)
ifeq ($(MAKELEVEL)$(word 2,$(filter-out deps,$(MAKECMDGOALS)))$(filter -j%,$(MAKEFLAGS)),0)
MAKEFLAGS += -j$(JOBS)
endif
MAKEFLAGS += --no-builtin-rules --no-print-directory

# These are expanded only when a recipe runs, so `make deps all` asks pkg-config after deps has
# installed it.
PACKAGES := ncursesw libdw libelf libzstd zlib liblzma
package_cflags = $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(PKG_CONFIG) --cflags $(1))))
LIBRARIES = $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -liberty -ldl -lm

WARNINGS := -Wall -Wextra
STRICT_WARNINGS := -Werror -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wold-style-definition -Wwrite-strings -Wcast-qual -Wformat=2 -Wundef -Wvla \
	-Wimplicit-fallthrough
# _FORTIFY_SOURCE needs the optimiser, and a packager's own level wins.
OPTIMISED := $(filter-out -O0,$(lastword $(filter -O%,$(CFLAGS))))
FORTIFY := $(if $(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CFLAGS)),, \
	$(if $(OPTIMISED),-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2))
HARDENING ?= $(FORTIFY) -fstack-protector-strong -fstack-clash-protection
DIALECT := -std=gnu11 -I. -D_GNU_SOURCE
SOURCE_FLAGS = $(DIALECT) -D_FILE_OFFSET_BITS=64 -DPMUTOP_VERSION='"$(VERSION)"' \
	$(call package_cflags,$(PACKAGES))
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(HARDENING) -pthread -fPIE $(CPPFLAGS) $(CFLAGS) \
	$(OBJECT_FLAGS) -MMD -MP
LINK = $(CC) -pthread -pie -Wl,-z,relro,-z,now,-z,noexecstack,--as-needed $(CFLAGS) $(LDFLAGS)

SOURCE_FOLDERS := util pmu core tui
SOURCES := $(sort $(shell find $(SOURCE_FOLDERS) -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
LIBRARY := $(BUILD)/libpmutop.a
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))

.PHONY: all objects deps clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/pmutop

objects: $(OBJECTS)

# `make STRICT=1` holds the program, though not its tests, to the strict warnings.
$(OBJECTS): OBJECT_FLAGS = $(if $(STRICT),$(STRICT_WARNINGS))

$(BUILD)/pmutop: $(BUILD)/tui/main.o $(LIBRARY)
	@echo "LD $@"
	@$(LINK) -o $@ $^ $(LIBRARIES)

$(LIBRARY): $(filter-out $(BUILD)/tui/main.o,$(OBJECTS))
	@rm -f $@
	@$(AR) rcs $@ $^

# This file has the version and the flags.
$(BUILD)/%.o: %.c Makefile | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) -c -o $@ $<

# The compiler does not list files that the assembler embeds.
$(BUILD)/core/export/svg.o: core/export/flame.css core/export/flame.js

deps:
	@make/deps.sh $(filter-out deps,$(MAKECMDGOALS))

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard make/*.mk))
-include $(shell find $(addprefix $(BUILD)/,$(SOURCE_FOLDERS) tests) -name '*.d' 2>/dev/null)
