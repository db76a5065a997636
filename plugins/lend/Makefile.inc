# The program that moves a GPU's state to memory and back. `snug check` shares its driver.
noinst_LIBRARIES += libgpudriver.a
libgpudriver_a_SOURCES = \
	plugins/lend/driver.c plugins/lend/driver.h \
	plugins/lend/nvidia.c plugins/lend/vendor.h

plugin_PROGRAMS += lib/snug-lend
lib_snug_lend_SOURCES = \
	plugins/lend/job.c plugins/lend/job.h \
	plugins/lend/journal.c plugins/lend/journal.h \
	plugins/lend/main.c \
	plugins/lend/memory.c plugins/lend/memory.h \
	plugins/lend/move.c plugins/lend/move.h \
	plugins/lend/process.c plugins/lend/process.h \
	plugins/lend/program.h
lib_snug_lend_LDADD = libgpudriver.a libclient.a libnodecompat.a libsnug.a $(SLURM_LIBS) -ldl
