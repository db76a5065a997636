noinst_LIBRARIES += libsnug.a
libsnug_a_SOURCES = \
	common/array.c common/array.h \
	common/bill.c common/bill.h \
	common/cluster/bits.h \
	common/cluster/cluster.h \
	common/cluster/hwloc_file.c common/cluster/hwloc_file.h \
	common/cluster/job.h \
	common/cluster/jobs.c \
	common/cluster/nodes.c \
	common/conf/conf.c common/conf/conf.h \
	common/conf/describe.c common/conf/describe.h \
	common/conf/keys.c common/conf/keys.h \
	common/conf/lexer.c common/conf/lexer.h \
	common/conf/settings.h \
	common/conf/store.c common/conf/store.h \
	common/decision.c common/decision.h \
	common/error.c common/error.h \
	common/job_shape.c common/job_shape.h \
	common/layout/cores.c common/layout/cores.h \
	common/layout/follow_gpus.c \
	common/layout/gpu_sockets.c common/layout/gpu_sockets.h \
	common/layout/layout.c common/layout/layout.h \
	common/layout/planner.h \
	common/layout/prefer.c \
	common/layout/split.c \
	common/layout/switches.c \
	common/layout/whole_cores.c \
	common/minmax.h \
	common/names.c common/names.h \
	common/note.c common/note.h \
	common/options.c common/options.h \
	common/request_text.c common/request_text.h \
	common/room.c common/room.h \
	common/sched/blocker.c \
	common/sched/candidates.c \
	common/sched/cap.c common/sched/cap.h \
	common/sched/choose.c \
	common/sched/collateral.c \
	common/sched/decide.c \
	common/sched/displace.c \
	common/sched/estimate.c \
	common/sched/explain.c \
	common/sched/fit.c \
	common/sched/gpu_cores.c \
	common/sched/locality.c \
	common/sched/occupancy.c \
	common/sched/prefer.c \
	common/sched/protect.c \
	common/sched/resume.c common/sched/resume.h \
	common/sched/rules.h \
	common/sched/sched.h \
	common/sched/spread.c \
	common/sched/style.c \
	common/sched/supply.c \
	common/sched/survey.c \
	common/sched/suspension.c common/sched/suspension.h \
	common/sched/timeline.c common/sched/timeline.h \
	common/sched/wait.c common/sched/wait.h \
	common/tally.c common/tally.h \
	common/text.c common/text.h \
	common/value.c common/value.h \
	common/victims/prefer_layout.c common/victims/prefer_layout.h \
	common/victims/search.c common/victims/search.h \
	common/victims/search_state.c common/victims/search_state.h \
	common/victims/victims.c common/victims/victims.h
