# The node's side of plugins/compat, which the command shares.
noinst_LIBRARIES += libnodecompat.a
libnodecompat_a_SOURCES = \
	plugins/compat/job_hosts.c plugins/compat/job_hosts.h \
	plugins/compat/loaded_jobs.c plugins/compat/loaded_jobs.h \
	plugins/compat/stepd.c plugins/compat/stepd.h
libnodecompat_a_CPPFLAGS = $(AM_CPPFLAGS) $(SLURM_SOURCE_CPPFLAGS)

plugin_PROGRAMS += lib/spank_snug.so
lib_spank_snug_so_SOURCES = \
	plugins/spank/client.c plugins/spank/client.h \
	plugins/spank/command_text.c plugins/spank/command_text.h \
	plugins/spank/gpu_barrier.c plugins/spank/gpu_barrier.h \
	plugins/spank/host_file.c plugins/spank/host_file.h \
	plugins/spank/job_env.c plugins/spank/job_env.h \
	plugins/spank/kernel.c plugins/spank/kernel.h \
	plugins/spank/lender.c plugins/spank/lender.h \
	plugins/spank/mpirun.c plugins/spank/mpirun.h \
	plugins/spank/node_options.c plugins/spank/node_options.h \
	plugins/spank/placement_options.c plugins/spank/placement_options.h \
	plugins/spank/processes.c plugins/spank/processes.h \
	plugins/spank/report.c plugins/spank/report.h \
	plugins/spank/salloc.c plugins/spank/salloc.h \
	plugins/spank/sampler.c plugins/spank/sampler.h \
	plugins/spank/step.c plugins/spank/step.h \
	plugins/spank/step_file.c plugins/spank/step_file.h \
	plugins/spank/task.c plugins/spank/task.h \
	plugins/spank/usage.c plugins/spank/usage.h \
	plugins/spank/spank.c
lib_spank_snug_so_LDADD = libnodecompat.a libsnug.a $(HWLOC_LIBS) -ldl
lib_spank_snug_so_LDFLAGS = $(PLUGIN_LDFLAGS) \
	-Wl,--version-script=$(srcdir)/plugins/spank/exports.map
EXTRA_lib_spank_snug_so_DEPENDENCIES = plugins/spank/exports.map
EXTRA_DIST += plugins/spank/exports.map
