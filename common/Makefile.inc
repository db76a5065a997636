noinst_LIBRARIES += libsnug.a
libsnug_a_SOURCES = \
	common/arena.c common/arena.h \
	common/array.c common/array.h \
	common/cluster/bits.h \
	common/cluster/cluster.h \
	common/cluster/hwloc_file.c common/cluster/hwloc_file.h \
	common/cluster/job.c common/cluster/job.h \
	common/cluster/jobs.c \
	common/cluster/loan.c common/cluster/loan.h \
	common/cluster/node_delays.c common/cluster/node_delays.h \
	common/cluster/nodes.c \
	common/cluster/power.h \
	common/cluster/suspension.c common/cluster/suspension.h \
	common/cluster/topology.h \
	common/cluster/usage.c common/cluster/usage.h \
	common/conf/conf.c common/conf/conf.h \
	common/conf/describe.c common/conf/describe.h \
	common/conf/keys.c common/conf/keys.h \
	common/conf/lexer.c common/conf/lexer.h \
	common/conf/settings.h \
	common/conf/store.c common/conf/store.h \
	common/decision.c common/decision.h \
	common/error.c common/error.h \
	common/inventory/inventory.c common/inventory/inventory.h \
	common/minmax.h \
	common/names.c common/names.h \
	common/note.c common/note.h \
	common/options.c common/options.h \
	common/place/backend.h \
	common/place/bill.c common/place/bill.h \
	common/place/boot.c \
	common/place/classes.c \
	common/place/consecutive.c common/place/consecutive.h \
	common/place/core_supply.h \
	common/place/cores.c common/place/cores.h \
	common/place/cost.c common/place/cost.h \
	common/place/follow_gpus.c \
	common/place/gpu_sockets.c common/place/gpu_sockets.h \
	common/place/idle.c common/place/idle.h \
	common/place/job_shape.c common/place/job_shape.h \
	common/place/layout.c common/place/layout.h \
	common/place/locality.c common/place/locality.h \
	common/place/pending_job.h \
	common/place/plan.c common/place/plan.h \
	common/place/planner.h \
	common/place/query.c common/place/query.h \
	common/place/request.h \
	common/place/rule.h \
	common/place/shared_gpus.c common/place/shared_gpus.h \
	common/place/split.c \
	common/place/style.c common/place/style.h \
	common/place/supply.c common/place/supply.h \
	common/place/survey.c common/place/survey.h \
	common/place/switches.c \
	common/place/tally.c common/place/tally.h \
	common/place/wait.c common/place/wait.h \
	common/place/what_if.c common/place/what_if.h \
	common/place/whole_cores.c \
	common/request_text.c common/request_text.h \
	common/room.c common/room.h \
	common/sched/candidates.c common/sched/candidates.h \
	common/sched/choose.c common/sched/choose.h \
	common/sched/decide.c common/sched/decide.h \
	common/sched/displace.c common/sched/displace.h \
	common/sched/estimate.c common/sched/estimate.h \
	common/sched/explain.c common/sched/explain.h \
	common/sched/explain_preemption.c common/sched/explain_preemption.h \
	common/sched/grant.c common/sched/grant.h \
	common/sched/lend.c common/sched/lend.h \
	common/sched/prefer.c common/sched/prefer.h \
	common/sched/refine.c common/sched/refine.h \
	common/sched/resume.c common/sched/resume.h \
	common/sched/share.c common/sched/share.h \
	common/sched/shortlist.c common/sched/shortlist.h \
	common/sched/start.c common/sched/start.h \
	common/sched/timeline.c common/sched/timeline.h \
	common/text.c common/text.h \
	common/value.c common/value.h \
	common/victims/preemption.h \
	common/victims/prefer_layout.c common/victims/prefer_layout.h \
	common/victims/reduce.c common/victims/reduce.h \
	common/victims/search.c common/victims/search.h \
	common/victims/search_state.c common/victims/search_state.h \
	common/victims/selection.c common/victims/selection.h \
	common/victims/victims.c common/victims/victims.h

EXTRA_DIST += common/inventory/inventory.txt common/inventory/list-names common/inventory/list-unmarked
