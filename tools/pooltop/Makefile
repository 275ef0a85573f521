# SPDX-License-Identifier: GPL-2.0
#
#   make [O=DIR]                 needs ncurses and Jansson (libncurses-dev, libjansson-dev)
#   make install [PREFIX=DIR]

O ?= .
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes
VERSION := $(shell sed -n 's/^PACKAGE_VERSION=//p' ../../dkms.conf)
SOURCES := $(wildcard *.c)

$(O)/pooltop: $(SOURCES) pooltop.h Makefile ../../dkms.conf
	$(CC) -D_GNU_SOURCE -DVERSION='"$(VERSION)"' $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) \
		-o $@ $(SOURCES) -lncursesw -ljansson

install: $(O)/pooltop
	install -D -m 755 $< $(DESTDIR)$(PREFIX)/bin/pooltop
	install -D -m 644 pooltop.1 $(DESTDIR)$(PREFIX)/share/man/man1/pooltop.1

clean:
	$(RM) $(O)/pooltop

.PHONY: install clean
