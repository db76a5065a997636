# The wrapper has the stock plugin's file name and links against it, so Slurm finds in the stock
# plugin every entry point that the wrapper lacks. DT_RPATH, unlike DT_RUNPATH, comes before
# LD_LIBRARY_PATH, which could lead the wrapper to itself.
plugin_PROGRAMS += lib/select_cons_tres.so
lib_select_cons_tres_so_SOURCES = \
	plugins/compat/select.c plugins/compat/select.h \
	plugins/compat/select_signals.c plugins/compat/select_signals.h \
	plugins/compat/topology.c plugins/compat/topology.h \
	plugins/compat/window.h \
	plugins/select/announce.c plugins/select/announce.h \
	plugins/select/attempt.c plugins/select/attempt.h \
	plugins/select/audit.c plugins/select/audit.h \
	plugins/select/books.c plugins/select/books.h \
	plugins/select/capping.c plugins/select/capping.h \
	plugins/select/clock.c plugins/select/clock.h \
	plugins/select/cluster.c plugins/select/cluster.h \
	plugins/select/estimate.c plugins/select/estimate.h \
	plugins/select/fill.c plugins/select/fill.h \
	plugins/select/fit.c plugins/select/fit.h \
	plugins/select/job_set.c plugins/select/job_set.h \
	plugins/select/place.c plugins/select/place.h \
	plugins/select/preempt/as_if.c plugins/select/preempt/as_if.h \
	plugins/select/preempt/choose.c plugins/select/preempt/choose.h \
	plugins/select/preempt/delivery.c plugins/select/preempt/delivery.h \
	plugins/select/preempt/displace.c plugins/select/preempt/displace.h \
	plugins/select/preempt/holdings.c plugins/select/preempt/holdings.h \
	plugins/select/preempt/limits.c plugins/select/preempt/limits.h \
	plugins/select/preempt/obstacles.c plugins/select/preempt/obstacles.h \
	plugins/select/preempt/outlook.c plugins/select/preempt/outlook.h \
	plugins/select/preempt/paused.c plugins/select/preempt/paused.h \
	plugins/select/preempt/prospects.c plugins/select/preempt/prospects.h \
	plugins/select/preempt/protect.c plugins/select/preempt/protect.h \
	plugins/select/preempt/removals.c plugins/select/preempt/removals.h \
	plugins/select/preempt/resume.c plugins/select/preempt/resume.h \
	plugins/select/preempt/suspend.c plugins/select/preempt/suspend.h \
	plugins/select/residents.c plugins/select/residents.h \
	plugins/select/select.c \
	plugins/select/spread.c plugins/select/spread.h \
	plugins/select/stock.c plugins/select/stock.h \
	plugins/select/survey.c plugins/select/survey.h \
	plugins/select/waiting.c plugins/select/waiting.h
lib_select_cons_tres_so_CPPFLAGS = $(controller_cppflags)
lib_select_cons_tres_so_LDADD = libcontroller.a libsnug.a -ldl
lib_select_cons_tres_so_LDFLAGS = $(PLUGIN_LDFLAGS) \
	-Wl,--version-script=$(srcdir)/plugins/controller/exports.map \
	-Wl,-soname,$(WRAPPER_SONAME) -Wl,--disable-new-dtags,-rpath,$(SLURM_PLUGINDIR) \
	-Wl,--push-state,--no-as-needed,$(SLURM_PLUGINDIR)/select_cons_tres.so,--pop-state
EXTRA_lib_select_cons_tres_so_DEPENDENCIES = plugins/controller/exports.map
