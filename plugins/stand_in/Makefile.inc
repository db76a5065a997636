# Slurm's search takes the files whose names start with the plugin's kind, after an optional "lib".
plugin_PROGRAMS += lib/libjob_submit_stand_in.so lib/libpreempt_stand_in.so

lib_libjob_submit_stand_in_so_SOURCES = plugins/stand_in/job_submit.c plugins/stand_in/stand_in.c
lib_libjob_submit_stand_in_so_LDADD = -ldl $(PLUGIN_LDFLAGS)
# -Bsymbolic: the plugin_version that it writes must be its own.
lib_libjob_submit_stand_in_so_LDFLAGS = $(lib_job_submit_snug_so_LDFLAGS) -Wl,-Bsymbolic
EXTRA_lib_libjob_submit_stand_in_so_DEPENDENCIES = plugins/controller/exports.map

lib_libpreempt_stand_in_so_SOURCES = plugins/stand_in/preempt.c plugins/stand_in/stand_in.c
lib_libpreempt_stand_in_so_LDADD = $(lib_libjob_submit_stand_in_so_LDADD)
lib_libpreempt_stand_in_so_LDFLAGS = $(lib_libjob_submit_stand_in_so_LDFLAGS)
EXTRA_lib_libpreempt_stand_in_so_DEPENDENCIES = plugins/controller/exports.map
