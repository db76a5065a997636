# Not a test: `make check` only compiles it, and test/bench/controller runs it.
EXTRA_PROGRAMS = test/bench/load
test_bench_load_SOURCES = test/bench/load.c plugins/compat/tres_names.h
test_bench_load_LDADD = $(SLURM_LIBS)
check_DATA = test/bench/load
CLEANFILES += test/bench/load
