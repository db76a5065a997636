# Examples only: installing snug enables nothing.
exampledir = $(docdir)/examples
dist_example_DATA = etc/snug.conf etc/prometheus/snug-alerts.yml etc/prometheus/snug-dashboard.json
example_DATA = examples/plugstack.conf examples/slurm.conf
EXTRA_DIST += etc/plugstack.conf etc/slurm.conf.in
CLEANFILES += $(example_DATA)

examples/plugstack.conf: etc/plugstack.conf Makefile
	$(AM_V_GEN)$(MKDIR_P) examples && \
		sed 's|/usr/local/lib/snug|$(plugindir)|' $(srcdir)/etc/plugstack.conf >$@

examples/slurm.conf: etc/slurm.conf.in Makefile
	$(AM_V_GEN)$(MKDIR_P) examples && sed -e 's|@plugindir[@]|$(plugindir)|' \
		-e 's|@SLURM_PLUGINDIR[@]|$(SLURM_PLUGINDIR)|' $(srcdir)/etc/slurm.conf.in >$@
