noinst_LIBRARIES += libsnug.a
libsnug_a_SOURCES = \
	common/error.c common/error.h \
	common/options.c common/options.h \
	common/text.c common/text.h \
	common/value.c common/value.h
