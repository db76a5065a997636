# The wrapper has the file name of Slurm's cons_tres and links against it, so Slurm finds in
# cons_tres every entry point that the wrapper lacks. DT_RPATH, unlike DT_RUNPATH, comes before
# LD_LIBRARY_PATH, which could lead the wrapper to itself.
plugin_PROGRAMS += lib/select_cons_tres.so
lib_select_cons_tres_so_SOURCES = \
	plugins/compat/select.c plugins/compat/select.h \
	plugins/compat/select_signals.c plugins/compat/select_signals.h \
	plugins/compat/topology.c plugins/compat/topology.h \
	plugins/select/advice.c plugins/select/advice.h \
	plugins/select/allocs.c plugins/select/allocs.h \
	plugins/select/announce.c plugins/select/announce.h \
	plugins/select/assume.c plugins/select/assume.h \
	plugins/select/audit.c plugins/select/audit.h \
	plugins/select/backend.c plugins/select/backend.h \
	plugins/select/bitmaps.h \
	plugins/select/confirm.c plugins/select/confirm.h \
	plugins/select/cons_tres.c plugins/select/cons_tres.h \
	plugins/select/costs.c plugins/select/costs.h \
	plugins/select/describe.c plugins/select/describe.h \
	plugins/select/exclusive_topo.c plugins/select/exclusive_topo.h \
	plugins/select/fill.c plugins/select/fill.h \
	plugins/select/gres.c plugins/select/gres.h \
	plugins/select/hwloc_files.c plugins/select/hwloc_files.h \
	plugins/select/job_test.h \
	plugins/select/loan_counts.c plugins/select/loan_counts.h \
	plugins/select/loan_wake.c plugins/select/loan_wake.h \
	plugins/select/loans.c plugins/select/loans.h \
	plugins/select/node_counts.c plugins/select/node_counts.h \
	plugins/select/patience.c plugins/select/patience.h \
	plugins/select/place.c plugins/select/place.h \
	plugins/select/removals.c plugins/select/removals.h \
	plugins/select/select.c \
	plugins/select/reservations.c plugins/select/reservations.h \
	plugins/select/shared_gpus.c plugins/select/shared_gpus.h \
	plugins/select/signal_log.c plugins/select/signal_log.h \
	plugins/select/signal_retry.c plugins/select/signal_retry.h \
	plugins/select/state.c plugins/select/state.h \
	plugins/select/suspend.c plugins/select/suspend.h \
	plugins/select/sync.h \
	plugins/select/sync_jobs.c \
	plugins/select/sync_nodes.c \
	plugins/select/test_only.c plugins/select/test_only.h \
	plugins/select/timer.c plugins/select/timer.h \
	plugins/select/waits.c plugins/select/waits.h
lib_select_cons_tres_so_CPPFLAGS = $(controller_cppflags)
lib_select_cons_tres_so_LDADD = libcontroller.a libsnug.a $(HWLOC_LIBS) -ldl
lib_select_cons_tres_so_LDFLAGS = $(PLUGIN_LDFLAGS) \
	-Wl,--version-script=$(srcdir)/plugins/controller/exports.map \
	-Wl,-soname,$(WRAPPER_SONAME) -Wl,--disable-new-dtags,-rpath,$(SLURM_PLUGINDIR) \
	-Wl,--push-state,--no-as-needed,$(SLURM_PLUGINDIR)/select_cons_tres.so,--pop-state
EXTRA_lib_select_cons_tres_so_DEPENDENCIES = plugins/controller/exports.map
