libsnug_a_SOURCES += \
	common/usage/advice.c common/usage/advice.h \
	common/usage/findings.c common/usage/findings.h \
	common/usage/interval.c common/usage/interval.h \
	common/usage/programs.c common/usage/programs.h \
	common/usage/sample.c common/usage/sample.h
