# `make check` compiles the fuzz targets with any compiler. test/fuzz/run links them with libFuzzer.
if HAVE_CHECK
check_LIBRARIES += libfuzz.a
endif
libfuzz_a_SOURCES = \
	test/fuzz/conf.c \
	test/fuzz/environment.c \
	test/fuzz/fuzz.c test/fuzz/fuzz.h \
	test/fuzz/lines.c \
	test/fuzz/log.c \
	test/fuzz/names.c \
	test/fuzz/notes.c \
	test/fuzz/options.c \
	test/fuzz/replay.c \
	test/fuzz/slurm_conf.c \
	test/fuzz/trace.c \
	test/fuzz/values.c

EXTRA_PROGRAMS += test/fuzz/fuzzer
test_fuzz_fuzzer_SOURCES = tools/snug/command.c
test_fuzz_fuzzer_LDADD = libfuzz.a libcommand.a libsnug.a $(SLURM_LIBS) $(HWLOC_LIBS) $(JANSSON_LIBS) \
	$(ZLIB_LIBS) $(CSV_LIBS) -lm
test_fuzz_fuzzer_LDFLAGS = -fsanitize=fuzzer
CLEANFILES += test/fuzz/fuzzer

EXTRA_DIST += test/fuzz/run test/fuzz/sanitized-build.sh test/fuzz/seeds test/fuzz/words \
	test/fuzz/uncovered test/unit/sanitized
