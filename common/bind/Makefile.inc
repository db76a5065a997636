libsnug_a_SOURCES += \
	common/bind/binding.c common/bind/binding.h \
	common/bind/cut.c common/bind/cut.h \
	common/bind/env.c common/bind/env.h \
	common/bind/gpus.c common/bind/gpus.h \
	common/bind/hostfile.c common/bind/hostfile.h \
	common/bind/machine.c common/bind/machine.h \
	common/bind/openmpi.c common/bind/openmpi.h \
	common/bind/plan.c common/bind/plan.h \
	common/bind/row.c common/bind/row.h \
	common/bind/sets.c common/bind/sets.h \
	common/bind/settings.c common/bind/settings.h \
	common/bind/slots.c common/bind/slots.h \
	common/bind/strategy.c common/bind/strategy.h \
	common/bind/threads.c common/bind/threads.h \
	common/bind/wishes.c common/bind/wishes.h
