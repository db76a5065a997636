# `make check` compiles the fuzz targets with any compiler. test/fuzz/run links them with libFuzzer.
if HAVE_CHECK
check_LIBRARIES += libfuzz.a
endif
libfuzz_a_SOURCES = \
	test/fuzz/answers.c \
	test/fuzz/commands.c test/fuzz/commands.h \
	test/fuzz/conf.c \
	test/fuzz/dates.c \
	test/fuzz/environment.c \
	test/fuzz/fuzz.c test/fuzz/fuzz.h \
	test/fuzz/hwloc_file.c \
	test/fuzz/lines.c \
	test/fuzz/log.c \
	test/fuzz/names.c \
	test/fuzz/notes.c \
	test/fuzz/options.c \
	test/fuzz/plugin_file.c \
	test/fuzz/qos_file.c \
	test/fuzz/replay.c \
	test/fuzz/slurm_conf.c \
	test/fuzz/trace.c \
	test/fuzz/usage.c \
	test/fuzz/values.c

EXTRA_PROGRAMS += test/fuzz/fuzzer
test_fuzz_fuzzer_SOURCES = $(bin_snug_SOURCES)
test_fuzz_fuzzer_CPPFLAGS = $(AM_CPPFLAGS) -Dmain=snug_main -include test/fuzz/commands.h
test_fuzz_fuzzer_LDADD = libfuzz.a $(bin_snug_LDADD)
test_fuzz_fuzzer_DEPENDENCIES = libfuzz.a $(bin_snug_DEPENDENCIES)
# test/fuzz/answers.c has what stands in for these.
test_fuzz_fuzzer_LDFLAGS = -fsanitize=fuzzer -Wl,--wrap=ask_controller,--wrap=popen \
	-Wl,--wrap=client_free_conf,--wrap=client_load_job,--wrap=free_loaded_jobs \
	-Wl,--wrap=slurm_init,--wrap=slurm_load_ctl_conf,--wrap=slurm_load_jobs,--wrap=slurm_load_node
CLEANFILES += test/fuzz/fuzzer

EXTRA_DIST += test/fuzz/dictionary test/fuzz/run test/fuzz/sanitized-build.sh test/fuzz/seeds \
	test/fuzz/uncovered test/unit/sanitized
