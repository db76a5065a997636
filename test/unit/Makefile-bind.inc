if HAVE_CHECK
check_PROGRAMS += \
	test/unit/bind_env_test \
	test/unit/bind_gpus_test \
	test/unit/bind_machines_test \
	test/unit/bind_mpirun_test \
	test/unit/bind_plan_test \
	test/unit/bind_settings_test \
	test/unit/hostfile_test \
	test/unit/usage_test
test_unit_bind_gpus_test_SOURCES = test/unit/bind_gpus_test.c $(bind_checks)
test_unit_bind_plan_test_SOURCES = test/unit/bind_plan_test.c $(bind_checks)
test_unit_bind_machines_test_SOURCES = test/unit/bind_machines_test.c $(bind_checks)
test_unit_bind_mpirun_test_SOURCES = test/unit/bind_mpirun_test.c $(bind_checks)
bind_checks = test/unit/bind_checks.c test/unit/bind_checks.h
endif
