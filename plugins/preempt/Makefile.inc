plugin_PROGRAMS += lib/preempt_snug.so
lib_preempt_snug_so_SOURCES = \
	plugins/compat/preempt.c plugins/compat/preempt.h \
	plugins/preempt/preempt.c
lib_preempt_snug_so_CPPFLAGS = $(controller_cppflags)
lib_preempt_snug_so_LDADD = $(lib_job_submit_snug_so_LDADD)
lib_preempt_snug_so_LDFLAGS = $(lib_job_submit_snug_so_LDFLAGS)
EXTRA_lib_preempt_snug_so_DEPENDENCIES = plugins/controller/exports.map
