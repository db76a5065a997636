# SPDX-License-Identifier: GPL-2.0-or-later
#
# SNUG_CHECK_SLURM_SOURCE
# Controller plugins read slurmctld's private structures, which may change in any patch release.
# Checks that --with-slurm-source is a configured tree of exactly SLURM_VERSION, and substitutes
# SLURM_SOURCE_CPPFLAGS.
AC_DEFUN([SNUG_CHECK_SLURM_SOURCE], [
AC_REQUIRE([SNUG_FIND_SLURM])
AC_ARG_WITH([slurm-source],
    [AS_HELP_STRING([--with-slurm-source=DIR],
        [the installed Slurm's source tree, after its ./configure (required)])])
AS_CASE([$with_slurm_source], [""|yes|no],
    [AC_MSG_ERROR([give --with-slurm-source=DIR, a configured source tree of Slurm $SLURM_VERSION.
On Debian, tools/build gets one and runs this script.])])
AS_IF([test ! -f "$with_slurm_source/src/slurmctld/slurmctld.h"],
    [AC_MSG_ERROR([$with_slurm_source is not a Slurm source tree: it has no src/slurmctld/slurmctld.h])])
snug_source=$(cd "$with_slurm_source" && pwd)
snug_config=$snug_source/config.h
# Slurm's own debian/rules configures in a folder of the tree.
for snug_dir in "$snug_source"/obj-*; do
    AS_IF([test ! -f "$snug_config" && test -f "$snug_dir/config.h"],
        [snug_config=$snug_dir/config.h
         SLURM_CPPFLAGS="$SLURM_CPPFLAGS -isystem $snug_dir"])
done
AS_IF([test ! -f "$snug_config"],
    [AC_MSG_ERROR([$snug_source has no config.h; run Slurm's ./configure there first (no make is needed)])])

AC_MSG_CHECKING([the version of Slurm's source])
snug_source_version=$(sed -n \
    's/^.define SLURM_VERSION_STRING "\([[0-9]]*\.[[0-9]]*\.[[0-9]]*\).*/\1/p' "$snug_config")
AC_MSG_RESULT([${snug_source_version:-unknown}])
AS_IF([test "$snug_source_version" != "$SLURM_VERSION"],
    [AC_MSG_ERROR([$snug_source is Slurm ${snug_source_version:-of unknown version}, but Slurm $SLURM_VERSION is installed.
slurmctld loads only plugins that were built for its exact version.])])

AC_SUBST([SLURM_SOURCE_CPPFLAGS], ["-isystem $snug_source"])
])
