bin_PROGRAMS += bin/snug
bin_snug_SOURCES = \
	tools/snug/bind.c tools/snug/bind.h \
	tools/snug/command.c tools/snug/command.h \
	tools/snug/draw.c tools/snug/draw.h \
	tools/snug/hostfile.c tools/snug/hostfile.h \
	tools/snug/layout/live.c tools/snug/layout/live.h \
	tools/snug/layout/preview.c tools/snug/layout/preview.h \
	tools/snug/layout/print.c tools/snug/layout/print.h \
	tools/snug/layout/layout.c tools/snug/layout/layout.h \
	tools/snug/main.c
bin_snug_LDADD = libcommand.a libgpudriver.a libnodecompat.a libsnug.a $(JANSSON_LIBS) $(HWLOC_LIBS) \
	$(SLURM_LIBS) -ldl

EXTRA_DIST += tools/build tools/debian-folder tools/demo tools/lint tools/package tools/sandbox \
	tools/test tools/test-release
