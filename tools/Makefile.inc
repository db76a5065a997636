bin_PROGRAMS += bin/snug
bin_snug_SOURCES = \
	tools/snug/command.c tools/snug/command.h \
	tools/snug/layout.c tools/snug/layout.h \
	tools/snug/main.c
bin_snug_LDADD = libsnug.a $(JANSSON_LIBS)

EXTRA_DIST += tools/build tools/demo tools/lint tools/sandbox tools/test tools/lib tools/scenes
