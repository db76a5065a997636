# SPDX-License-Identifier: GPL-2.0-or-later
#
# SNUG_CHECK_INVENTORY
#
# Compares common/inventory/inventory.txt with Slurm's source. The lists of parameters are free text,
# which the controller checks as it reads them. For the other kinds it cannot see whether a name that
# it does not know is in use, so the first of those is built in.
AC_DEFUN([SNUG_CHECK_INVENTORY], [
AC_REQUIRE([SNUG_CHECK_SLURM_SOURCE])
AC_REQUIRE([AC_PROG_AWK])
snug_inventory=$srcdir/common/inventory
snug_lists='^(SchedulerParameters|PreemptParameters|TopologyParam)$'
AS_IF([snug_unmarked=$("$snug_inventory/list-unmarked" "$snug_source")], [],
    [AC_MSG_WARN([cannot compare the inventory with $snug_source])])
snug_unmarked=$(echo "$snug_unmarked" |
    $AWK -v lists="$snug_lists" 'NF && $[]1 !~ lists && $[]1 != "TopologyPlugin" { print; exit }')
AS_IF([test -n "$snug_unmarked"],
    [AC_MSG_WARN([snug does not know this Slurm's "$snug_unmarked", and will leave placement to Slurm])])
snug_marked=$($AWK -v lists="$snug_lists" '$[]1 ~ lists { for (i = 3; i <= NF; i++) printf "%s,", $i }' \
    "$snug_inventory/inventory.txt")
AC_DEFINE_UNQUOTED([SNUG_UNMARKED_IN_SOURCE], ["$snug_unmarked"], [A name that the inventory lacks, or "".])
AC_DEFINE_UNQUOTED([SNUG_MARKED_PARAMETERS], ["${snug_marked%,}"], [Those of the inventory's lists.])
AC_SUBST([CONFIG_STATUS_DEPENDENCIES], ['$(top_srcdir)/common/inventory/inventory.txt'])
])
