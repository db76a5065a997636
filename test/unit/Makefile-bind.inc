if HAVE_CHECK
check_PROGRAMS += \
	test/unit/bind_env_test \
	test/unit/bind_plan_test \
	test/unit/bind_settings_test \
	test/unit/hostfile_test
test_unit_bind_plan_test_SOURCES = test/unit/bind_plan_test.c $(bind_checks)
bind_checks = test/unit/bind_checks.c test/unit/bind_checks.h

# This one needs data from outside the project, so `make check` builds it and a live test runs it.
EXTRA_PROGRAMS += test/unit/bind_machines_test
test_unit_bind_machines_test_SOURCES = test/unit/bind_machines_test.c $(bind_checks)
check_SCRIPTS = test/unit/bind_machines_test
CLEANFILES += test/unit/bind_machines_test
endif
