# What the plugins that run in slurmctld share. Only these see Slurm's private headers.
WRAPPER_SONAME = libsnug_select.so
controller_cppflags = $(SLURM_SOURCE_CPPFLAGS) $(AM_CPPFLAGS) \
	-DSNUG_WRAPPER_SONAME='"$(WRAPPER_SONAME)"'

noinst_LIBRARIES += libcontroller.a
libcontroller_a_CPPFLAGS = $(controller_cppflags)
libcontroller_a_SOURCES = \
	plugins/compat/controller.h \
	plugins/compat/release.h \
	plugins/controller/job_view.c plugins/controller/job_view.h \
	plugins/controller/node_view.c plugins/controller/node_view.h \
	plugins/controller/partition_view.c plugins/controller/partition_view.h \
	plugins/controller/policy.c plugins/controller/policy.h \
	plugins/controller/preemption.c plugins/controller/preemption.h \
	plugins/controller/report.c plugins/controller/report.h \
	plugins/controller/user_options.c plugins/controller/user_options.h

EXTRA_DIST += plugins/controller/exports.map
