# The table of rules. The file NAME.c defines snug_NAME_rule. A wait is blamed on the first rule
# that is in the job's way.
rule_sources = \
	common/rules/owners.c \
	common/rules/collateral.c \
	common/rules/suspended.c \
	common/rules/max_spread.c \
	common/rules/patience.c \
	common/rules/cores_per_gpu.c \
	common/rules/memory_per_gpu.c \
	common/rules/own_jobs.c \
	common/rules/cap.c

libsnug_a_SOURCES += $(rule_sources) \
	common/rules/cap.h \
	common/rules/collateral.h \
	common/rules/node_limit.c common/rules/node_limit.h \
	common/rules/owners.h \
	common/rules/patience.h \
	common/rules/max_spread.h \
	common/rules/suspended.h \
	common/rules/table.c common/rules/table.h

rule_names.h: $(srcdir)/common/rules/Makefile.inc
	$(AM_V_GEN)printf '%s\n' $(rule_sources) | sed 's|.*/\(.*\)\.c|RULE(\1)|' >$@
CLEANFILES += rule_names.h
# Automake would take a literal object's name for a rule that replaces its own.
rule_table_object = common/rules/table.$(OBJEXT)
$(rule_table_object): rule_names.h
