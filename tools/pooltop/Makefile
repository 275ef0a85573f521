# SPDX-License-Identifier: GPL-2.0
#
#   make [O=DIR]                 needs GCC 16, ncurses and Jansson (libncurses-dev, libjansson-dev)
#   make install [PREFIX=DIR]

O ?= .
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes
VERSION := $(shell sed -n 's/^PACKAGE_VERSION=//p' ../../dkms.conf)
CC_MAJOR = $(firstword $(subst ., ,$(shell $(CC) -dumpversion)))
SOURCES := $(wildcard *.c)

$(O)/pooltop: $(SOURCES) pooltop.h Makefile ../../dkms.conf
	@test "$(CC_MAJOR)" -ge 16 || \
		{ echo "pooltop needs GCC 16 or later, and $(CC) is $(CC_MAJOR). Set CC=." >&2; exit 1; }
	$(CC) -std=gnu23 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' $(WARNINGS) $(CPPFLAGS) $(CFLAGS) \
		$(LDFLAGS) -o $@ $(SOURCES) -lncursesw -ljansson

install: $(O)/pooltop
	install -D -m 755 $< $(DESTDIR)$(PREFIX)/bin/pooltop
	install -D -m 644 pooltop.1 $(DESTDIR)$(PREFIX)/share/man/man1/pooltop.1

clean:
	$(RM) $(O)/pooltop

.PHONY: install clean
