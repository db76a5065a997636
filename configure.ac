# SPDX-License-Identifier: GPL-2.0-or-later
AC_PREREQ([2.69])
AC_INIT([snug], [0.3.0])
AC_CONFIG_SRCDIR([common/error.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
# Not config.h: Slurm's private headers include their own under that name.
AC_CONFIG_HEADERS([snug_config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

SNUG_FIND_SLURM
SNUG_CHECK_SLURM_SOURCE
SNUG_CHECK_INVENTORY

PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.1])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.10])
PKG_CHECK_MODULES([LIBELF], [libelf])
PKG_CHECK_MODULES([ZLIB], [zlib >= 1.2.5])
AC_CHECK_HEADER([csv.h], [AC_SUBST([CSV_LIBS], [-lcsv])], [AC_MSG_ERROR([libcsv is needed])])
AC_DEFINE_UNQUOTED([SLURM_PLUGINDIR], ["$SLURM_PLUGINDIR"], [The folder of the plugins of Slurm.])
PKG_CHECK_MODULES([CHECK], [check >= 0.15], [have_check=yes],
    [have_check=no
     AC_MSG_WARN([Check was not found, so "make check" cannot run the unit tests])])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AC_PATH_PROG([LOWDOWN], [lowdown], [lowdown])
AS_IF([test "$LOWDOWN" = lowdown && test ! -f "$srcdir/man/snug.1"],
    [AC_MSG_ERROR([lowdown is needed for the man pages, which only the tarball brings along])])

AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR_CFLAGS=-Werror])
AC_SUBST([WERROR_CFLAGS])

# -fno-plt would bind every call at load time, whatever the linker is told.
AS_CASE([" $CC $CFLAGS "], [*" -fno-plt "*], [CFLAGS="$CFLAGS -fplt"])
AC_SUBST([PLUGIN_LDFLAGS], ["-shared -pthread -Wl,-z,lazy"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
