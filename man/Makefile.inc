# The man pages are made from the manual's pages and from --help, so that each text is kept once.
nodist_man_MANS = man/snug.1 man/snug.conf.5 man/snug-plugins.8
EXTRA_DIST += man/markdown.awk
CLEANFILES += $(nodist_man_MANS)

to_man = $(AWK) -f $(srcdir)/man/markdown.awk -v page=$(@F) -v release='$(PACKAGE_STRING)' \
	-v manual='$(docdir)'

man/snug.1: docs/commands.md bin/snug$(EXEEXT) man/markdown.awk Makefile
	$(AM_V_GEN)$(MKDIR_P) man && commands=$$(bin/snug --help | sed -n 's/^  \([a-z]*\) .*/\1/p') && \
	test -n "$$commands" && { cat $(srcdir)/docs/commands.md; printf '\n## Options\n'; \
	for command in $$commands; do \
		printf '\n### snug %s\n\n' $$command; bin/snug $$command --help | sed 's/^/    /'; \
	done; } | $(to_man) -v synopsis='`snug` COMMAND [OPTION]...' \
		-v summary="check, explain and preview the work of snug's Slurm plugins" >$@

man/snug.conf.5: docs/snug.conf.md man/markdown.awk Makefile
	$(AM_V_GEN)$(MKDIR_P) man && $(to_man) -v summary="the policy of snug's Slurm plugins" \
		$(srcdir)/docs/snug.conf.md >$@

man/snug-plugins.8: docs/plugins.md docs/log.md man/markdown.awk Makefile
	$(AM_V_GEN)$(MKDIR_P) man && \
		$(to_man) -v summary='layout, jobs per node, binding and suspension for Slurm' \
		$(srcdir)/docs/plugins.md $(srcdir)/docs/log.md >$@

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(docdir)'
	$(INSTALL_DATA) $(srcdir)/docs/*.md '$(DESTDIR)$(docdir)'

uninstall-local:
	for page in $(srcdir)/docs/*.md; do rm -f '$(DESTDIR)$(docdir)'/"$${page##*/}"; done
