plugin_PROGRAMS += lib/spank_snug.so
lib_spank_snug_so_SOURCES = \
	plugins/spank/placement_options.c plugins/spank/placement_options.h \
	plugins/spank/spank.c
lib_spank_snug_so_LDADD = libsnug.a
lib_spank_snug_so_LDFLAGS = $(PLUGIN_LDFLAGS) \
	-Wl,--version-script=$(srcdir)/plugins/spank/exports.map
EXTRA_lib_spank_snug_so_DEPENDENCIES = plugins/spank/exports.map
EXTRA_DIST += plugins/spank/exports.map
