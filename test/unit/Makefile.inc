# Each program is one file that defines add_tests(), linked with the shared main().
if HAVE_CHECK
AM_CPPFLAGS += $(CHECK_CFLAGS)
check_LIBRARIES = libunit.a
libunit_a_SOURCES = test/unit/small_cluster.c test/unit/small_cluster.h test/unit/unit.c test/unit/unit.h
LDADD = libunit.a libcommand.a libsnug.a $(CHECK_LIBS) $(HWLOC_LIBS) $(CSV_LIBS) $(JANSSON_LIBS) -lm

check_PROGRAMS += \
	test/unit/array_test \
	test/unit/bill_test \
	test/unit/cap_test \
	test/unit/collateral_test \
	test/unit/conf_test \
	test/unit/cores_test \
	test/unit/cost_test \
	test/unit/decision_test \
	test/unit/decide_test \
	test/unit/describe_test \
	test/unit/displace_test \
	test/unit/elastic_test \
	test/unit/estimate_test \
	test/unit/gpus_test \
	test/unit/gres_text_test \
	test/unit/growing_log_test \
	test/unit/job_index_test \
	test/unit/job_shape_test \
	test/unit/layout_property_test \
	test/unit/layout_test \
	test/unit/lend_test \
	test/unit/limits_test \
	test/unit/note_test \
	test/unit/request_text_test \
	test/unit/resume_test \
	test/unit/own_jobs_test \
	test/unit/room_test \
	test/unit/sched_property_test \
	test/unit/shared_gpus_test \
	test/unit/shortlist_test \
	test/unit/suspension_test \
	test/unit/text_test \
	test/unit/totals_test \
	test/unit/trace_test \
	test/unit/under_load_test \
	test/unit/value_test \
	test/unit/victims_test
# test/live/manual.bats builds this with a further rule. Here it is only compiled.
check_LIBRARIES += libsparecore.a
libsparecore_a_SOURCES = test/unit/spare_core_test.c
test_unit_growing_log_test_LDADD = $(LDADD) $(ZLIB_LIBS)
test_unit_job_index_test_LDADD = $(LDADD) $(SLURM_LIBS)
test_unit_sched_property_test_SOURCES = test/unit/sched_property_test.c \
	test/unit/random_site.c test/unit/random_site.h test/unit/referee.c test/unit/referee.h
test_unit_sched_property_test_LDADD = $(LDADD) $(SLURM_LIBS) $(ZLIB_LIBS)
endif

TESTS = $(check_PROGRAMS)
