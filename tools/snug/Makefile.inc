# The operator's subcommands: check, why, status, resume, report, metrics, replay and tune.
# A library, so that the unit tests and the fuzzer link the parts that they need.
noinst_LIBRARIES += libcommand.a
libcommand_a_SOURCES = \
	plugins/compat/conf_rules.h \
	tools/snug/cells.c tools/snug/cells.h \
	tools/snug/check/audit.h \
	tools/snug/check/cgroups.c \
	tools/snug/check/check.c tools/snug/check/check.h \
	tools/snug/check/cluster.c tools/snug/check/cluster.h \
	tools/snug/check/conflicts.c \
	tools/snug/check/findings.c \
	tools/snug/check/inventory.c \
	tools/snug/check/lending.c \
	tools/snug/check/names.c \
	tools/snug/check/plugin_file.c tools/snug/check/plugin_file.h \
	tools/snug/check/plugins.c \
	tools/snug/check/running.c \
	tools/snug/check/settings.c \
	tools/snug/lines.c tools/snug/lines.h \
	tools/snug/metrics.c tools/snug/metrics.h \
	tools/snug/output.c tools/snug/output.h \
	tools/snug/replay/allocate.c tools/snug/replay/allocate.h \
	tools/snug/replay/assumptions.c tools/snug/replay/assumptions.h \
	tools/snug/replay/backend.c tools/snug/replay/backend.h \
	tools/snug/replay/figures.c tools/snug/replay/figures.h \
	tools/snug/replay/hardware.c tools/snug/replay/hardware.h \
	tools/snug/replay/history.c tools/snug/replay/history.h \
	tools/snug/replay/html.c tools/snug/replay/html.h \
	tools/snug/replay/loans.c tools/snug/replay/loans.h \
	tools/snug/replay/meter.c tools/snug/replay/meter.h \
	tools/snug/replay/model.c tools/snug/replay/model.h \
	tools/snug/replay/options.c tools/snug/replay/options.h \
	tools/snug/replay/page.c tools/snug/replay/page.h \
	tools/snug/replay/power.c tools/snug/replay/power.h \
	tools/snug/replay/qos_file.c tools/snug/replay/qos_file.h \
	tools/snug/replay/replay.c tools/snug/replay/replay.h \
	tools/snug/replay/request.c tools/snug/replay/request.h \
	tools/snug/replay/reservations.c tools/snug/replay/reservations.h \
	tools/snug/replay/runs.c tools/snug/replay/runs.h \
	tools/snug/replay/scenario.c tools/snug/replay/scenario.h tools/snug/replay/scenario_job.h \
	tools/snug/replay/schedule.c tools/snug/replay/schedule.h \
	tools/snug/replay/simulate.c tools/snug/replay/simulate.h \
	tools/snug/replay/slurm_choice.c tools/snug/replay/slurm_choice.h \
	tools/snug/replay/slurm_tree.c tools/snug/replay/slurm_tree.h \
	tools/snug/replay/slurm_weights.c tools/snug/replay/slurm_weights.h \
	tools/snug/replay/table.c tools/snug/replay/table.h \
	tools/snug/report/groups.c tools/snug/report/groups.h \
	tools/snug/report/growing_log.c tools/snug/report/growing_log.h \
	tools/snug/report/loans.c tools/snug/report/loans.h \
	tools/snug/report/log_cache.c tools/snug/report/log_cache.h \
	tools/snug/report/logs.c tools/snug/report/logs.h \
	tools/snug/report/period.c tools/snug/report/period.h \
	tools/snug/report/report.c tools/snug/report/report.h \
	tools/snug/report/costs.c tools/snug/report/costs.h \
	tools/snug/resume/resume.c tools/snug/resume/resume.h \
	tools/snug/resume/victims.c tools/snug/resume/victims.h \
	tools/snug/site/conf_records.h \
	tools/snug/site/controller.c tools/snug/site/controller.h \
	tools/snug/site/gres_text.c tools/snug/site/gres_text.h \
	tools/snug/site/hosts.c tools/snug/site/hosts.h \
	tools/snug/site/job_totals.c tools/snug/site/job_totals.h \
	tools/snug/site/loads.c tools/snug/site/loads.h \
	tools/snug/site/loans.c tools/snug/site/loans.h \
	tools/snug/site/node_line.c tools/snug/site/node_line.h \
	tools/snug/site/power_saving.c tools/snug/site/power_saving.h \
	tools/snug/site/shape.c tools/snug/site/shape.h \
	tools/snug/site/slurm_conf.c tools/snug/site/slurm_conf.h \
	tools/snug/site/switches.c tools/snug/site/switches.h \
	tools/snug/status.c tools/snug/status.h \
	tools/snug/sums.c tools/snug/sums.h \
	tools/snug/report/waste.c tools/snug/report/waste.h \
	tools/snug/report/totals.c tools/snug/report/totals.h \
	tools/snug/trace/columns.c \
	tools/snug/trace/dates.c tools/snug/trace/dates.h \
	tools/snug/trace/field.c tools/snug/trace/field.h \
	tools/snug/trace/jobs.c tools/snug/trace/jobs.h \
	tools/snug/trace/json.c tools/snug/trace/json.h \
	tools/snug/trace/json_job.c \
	tools/snug/trace/reader.h \
	tools/snug/trace/rows.c \
	tools/snug/trace/sacct.c \
	tools/snug/trace/swf.c \
	tools/snug/trace/trace.c tools/snug/trace/trace.h \
	tools/snug/tune/advice.c tools/snug/tune/advice.h \
	tools/snug/tune/page.c \
	tools/snug/tune/search.c tools/snug/tune/search.h \
	tools/snug/tune/trials.c tools/snug/tune/trials.h \
	tools/snug/tune/tune.c tools/snug/tune/tune.h \
	tools/snug/why/explain.c tools/snug/why/explain.h \
	tools/snug/why/fragments.c tools/snug/why/fragments.h \
	tools/snug/why/job_index.c tools/snug/why/job_index.h \
	tools/snug/why/need.c tools/snug/why/need.h \
	tools/snug/why/preemptor.c tools/snug/why/preemptor.h \
	tools/snug/why/resources.c tools/snug/why/resources.h \
	tools/snug/why/usable.c tools/snug/why/usable.h \
	tools/snug/why/why.c tools/snug/why/why.h
bin_snug_LDADD += libclient.a $(SLURM_LIBS) $(LIBELF_LIBS) $(ZLIB_LIBS) $(CSV_LIBS) -lm
AM_CPPFLAGS += $(LIBELF_CFLAGS) $(ZLIB_CFLAGS) -DSNUG_PLUGINDIR='"$(plugindir)"' \
	-DSNUG_VERSION='"$(PACKAGE_VERSION)"'

# The one part of the command that sees Slurm's private headers.
noinst_LIBRARIES += libclient.a
libclient_a_SOURCES = plugins/compat/client.c plugins/compat/client.h
libclient_a_CPPFLAGS = $(controller_cppflags)

# How `snug check` learns that the running controller has loaded the wrapper.
lib_select_cons_tres_so_SOURCES += plugins/compat/identity.c plugins/compat/identity.h

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = etc/completion/snug
