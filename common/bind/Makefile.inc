libsnug_a_SOURCES += \
	common/bind/binding.c common/bind/binding.h \
	common/bind/partition_cores.c common/bind/partition_cores.h \
	common/bind/env.c common/bind/env.h \
	common/bind/gpus.c common/bind/gpus.h \
	common/bind/hostfile.c common/bind/hostfile.h \
	common/bind/machine.c common/bind/machine.h \
	common/bind/openmpi.c common/bind/openmpi.h \
	common/bind/outer_job.c common/bind/outer_job.h \
	common/bind/plan.c common/bind/plan.h \
	common/bind/core_list.c common/bind/core_list.h \
	common/bind/sets.c common/bind/sets.h \
	common/bind/settings.c common/bind/settings.h \
	common/bind/slots.c common/bind/slots.h \
	common/bind/strategy.c common/bind/strategy.h \
	common/bind/threads.c common/bind/threads.h \
	common/bind/user_bind_options.c common/bind/user_bind_options.h
