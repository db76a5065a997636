# Examples only: installing snug enables nothing.
exampledir = $(docdir)/examples
dist_example_DATA = etc/plugstack.conf etc/snug.conf
example_DATA = etc/slurm.conf
EXTRA_DIST += etc/slurm.conf.in
CLEANFILES += etc/slurm.conf

etc/slurm.conf: etc/slurm.conf.in Makefile
	$(AM_V_GEN)$(MKDIR_P) etc && sed -e 's|@plugindir[@]|$(plugindir)|' \
		-e 's|@SLURM_PLUGINDIR[@]|$(SLURM_PLUGINDIR)|' $(srcdir)/etc/slurm.conf.in >$@
