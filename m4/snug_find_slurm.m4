# SPDX-License-Identifier: GPL-2.0-or-later
#
# SNUG_FIND_SLURM
# Finds the installed Slurm, and refuses an unsupported release. Substitutes SLURM_VERSION,
# SLURM_PLUGINDIR, and SLURM_CPPFLAGS and SLURM_LIBS for its public interface.
AC_DEFUN([SNUG_FIND_SLURM], [
AC_ARG_WITH([slurm],
    [AS_HELP_STRING([--with-slurm=PREFIX],
        [where Slurm is installed (default: that of the slurmctld on PATH)])],
    [snug_slurm_path="$withval/sbin:$withval/bin"],
    [snug_slurm_path="$PATH:/usr/local/sbin:/usr/sbin"])
AC_PATH_PROGS([SLURM_DAEMON], [slurmctld slurmd], [], [$snug_slurm_path])
AS_IF([test -z "$SLURM_DAEMON"],
    [AC_MSG_ERROR([found neither slurmctld nor slurmd; install Slurm, or give --with-slurm=PREFIX])])
snug_slurm_prefix=$(dirname "$(dirname "$(readlink -f "$SLURM_DAEMON")")")

AC_MSG_CHECKING([the installed Slurm's version])
SLURM_VERSION=$("$SLURM_DAEMON" -V | sed -n 's/^[[^ ]]* \([[0-9]]*\.[[0-9]]*\.[[0-9]]*\).*/\1/p')
AS_IF([test -z "$SLURM_VERSION"], [AC_MSG_ERROR(["$SLURM_DAEMON -V" printed no version])])
AC_MSG_RESULT([$SLURM_VERSION])

# The plugins bind lazily, so on an unknown release they could build and then crash the controller.
snug_release=$(echo "$SLURM_VERSION" | awk -F. '{ print $[]1 * 100 + $[]2 }')
AS_IF([test "$snug_release" -lt 2205 || test "$snug_release" -gt 2611],
    [AC_MSG_ERROR([Slurm $SLURM_VERSION is installed, but this snug supports only Slurm 22.05 to 26.11.
Its plugins use the controller's private structures, which change with each release.])])

AC_ARG_WITH([slurm-plugindir],
    [AS_HELP_STRING([--with-slurm-plugindir=DIR],
        [the folder of Slurm's own plugins (default: searched under its prefix)])],
    [snug_plugindirs=$withval],
    [snug_plugindirs="$snug_slurm_prefix/lib*/slurm* $snug_slurm_prefix/lib/*/slurm*"])
AC_MSG_CHECKING([for Slurm's plugin folder])
for snug_dir in $snug_plugindirs; do
    AS_IF([test -f "$snug_dir/select_cons_tres.so"], [SLURM_PLUGINDIR=$snug_dir; break])
done
AS_IF([test -z "$SLURM_PLUGINDIR"],
    [AC_MSG_ERROR([no select_cons_tres.so in $snug_plugindirs; give --with-slurm-plugindir=DIR])])
AC_MSG_RESULT([$SLURM_PLUGINDIR])

SLURM_LIBS=-lslurm
AS_IF([test "$snug_slurm_prefix" != /usr], [
    snug_slurm_libdir=$(dirname "$SLURM_PLUGINDIR")
    SLURM_CPPFLAGS="-isystem $snug_slurm_prefix/include"
    SLURM_LIBS="-L$snug_slurm_libdir -Wl,-rpath,$snug_slurm_libdir -lslurm"])
snug_saved_cppflags=$CPPFLAGS
CPPFLAGS="$SLURM_CPPFLAGS $CPPFLAGS"
AC_CHECK_HEADER([slurm/spank.h], [],
    [AC_MSG_ERROR([Slurm's public headers are missing (on Debian: libslurm-dev)])])
CPPFLAGS=$snug_saved_cppflags

AC_SUBST([SLURM_VERSION])
AC_SUBST([SLURM_PLUGINDIR])
AC_SUBST([SLURM_CPPFLAGS])
AC_SUBST([SLURM_LIBS])
])
