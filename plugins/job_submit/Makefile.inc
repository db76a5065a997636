plugin_PROGRAMS += lib/job_submit_snug.so
lib_job_submit_snug_so_SOURCES = \
	plugins/job_submit/default_qos.c plugins/job_submit/default_qos.h \
	plugins/job_submit/ideal.c plugins/job_submit/ideal.h \
	plugins/job_submit/job_submit.c \
	plugins/job_submit/marks.c plugins/job_submit/marks.h \
	plugins/job_submit/qos.c plugins/job_submit/qos.h \
	plugins/job_submit/rewrite.c plugins/job_submit/rewrite.h \
	plugins/job_submit/screen.c plugins/job_submit/screen.h \
	plugins/job_submit/submission.c plugins/job_submit/submission.h
lib_job_submit_snug_so_CPPFLAGS = $(controller_cppflags)
lib_job_submit_snug_so_LDADD = libcontroller.a libsnug.a -ldl
lib_job_submit_snug_so_LDFLAGS = $(PLUGIN_LDFLAGS) \
	-Wl,--version-script=$(srcdir)/plugins/controller/exports.map
EXTRA_lib_job_submit_snug_so_DEPENDENCIES = plugins/controller/exports.map
