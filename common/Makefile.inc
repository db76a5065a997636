noinst_LIBRARIES += libsnug.a
libsnug_a_SOURCES = \
	common/array.c common/array.h \
	common/bill.c common/bill.h \
	common/cap.c common/cap.h \
	common/conf/conf.c common/conf/conf.h \
	common/conf/describe.c common/conf/describe.h \
	common/conf/keys.c common/conf/keys.h \
	common/conf/lexer.c common/conf/lexer.h \
	common/conf/settings.h \
	common/conf/store.c common/conf/store.h \
	common/decision.c common/decision.h \
	common/error.c common/error.h \
	common/job_shape.c common/job_shape.h \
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
	common/suspension.c common/suspension.h \
	common/text.c common/text.h \
	common/value.c common/value.h \
	common/victims/ledger.c common/victims/ledger.h \
	common/victims/search.c common/victims/search.h \
	common/victims/tidy.c common/victims/tidy.h \
	common/victims/victims.c common/victims/victims.h
