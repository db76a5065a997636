# SPDX-License-Identifier: GPL-2.0-or-later
# One non-recursive build. Each folder lists its own files in a Makefile.inc.

ACLOCAL_AMFLAGS = -I m4
ARFLAGS = cr

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) $(SLURM_CPPFLAGS) $(HWLOC_CFLAGS) $(JANSSON_CFLAGS)
AM_CFLAGS = -std=c11 -fPIC -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wwrite-strings $(WERROR_CFLAGS)

# Plugins are linked as programs with -shared: libtool would give the select plugin the soname
# of Slurm's plugin that it wraps. They bind lazily, because clients load them too and lack
# the daemons' functions. configure.ac has their flags, PLUGIN_LDFLAGS.
plugindir = $(libdir)/snug

bin_PROGRAMS =
plugin_PROGRAMS =
noinst_LIBRARIES =
check_PROGRAMS =
CLEANFILES =
EXTRA_DIST = README.md debian docs snug.spec tools/lib tools/scenes
dist_doc_DATA = NEWS

include common/Makefile.inc
include common/rules/Makefile.inc
include common/bind/Makefile.inc
include common/usage/Makefile.inc
include plugins/controller/Makefile.inc
include plugins/job_submit/Makefile.inc
include plugins/select/Makefile.inc
include plugins/preempt/Makefile.inc
include plugins/stand_in/Makefile.inc
include plugins/spank/Makefile.inc
include plugins/lend/Makefile.inc
include tools/Makefile.inc
include tools/snug/Makefile.inc
include etc/Makefile.inc
include man/Makefile.inc
include test/unit/Makefile.inc
include test/bench/Makefile.inc
include test/unit/Makefile-bind.inc
include test/fuzz/Makefile.inc
include test/gpu/Makefile.inc

# Once more at the end of the command line, where they win over a distribution's "-z now".
lib_job_submit_snug_so_LDADD += $(PLUGIN_LDFLAGS)
lib_select_cons_tres_so_LDADD += $(PLUGIN_LDFLAGS)
lib_spank_snug_so_LDADD += $(PLUGIN_LDFLAGS)

AM_DISTCHECK_CONFIGURE_FLAGS = --with-slurm-source="$$(echo $(SLURM_SOURCE_CPPFLAGS) | sed 's/^-isystem //')" \
	--with-slurm-plugindir=$(SLURM_PLUGINDIR) SLURM_DAEMON=$(SLURM_DAEMON)

# All of test/ goes along, but for what a build in the source tree leaves there. EXTRA_DIST would add
# the build tree's folder of that name.
dist-hook:
	chmod -R u+w $(distdir) && cp -pR $(srcdir)/test $(distdir) && chmod -R u+w $(distdir)
	cd $(distdir) && rm -f $(check_PROGRAMS) $(EXTRA_PROGRAMS)
	find $(distdir)/test \( -name .deps -o -name .dirstamp -o -name __pycache__ -o -name '*.o' \
		-o -name '*.trs' -o -name '*_test.log' \) -prune -exec rm -rf {} +
