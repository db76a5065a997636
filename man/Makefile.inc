# The man pages are made from the manual's pages and from --help, so that each text is kept once.
# The tarball has them, and so needs no lowdown.
dist_man_MANS = man/snug.1 man/snug.conf.5 man/snug-plugins.8
man_filters = man/links.sed man/roff.sed man/tables.awk
EXTRA_DIST += $(man_filters)
MAINTAINERCLEANFILES = $(dist_man_MANS)

# Reads the Markdown of a page, whose recipe has set $summary, $synopsis and $see_also.
to_man = { page=$(@F); printf '\043 NAME\n\n%s - %s\n\n' $${page%.*} "$$summary"; \
	test -z "$$synopsis" || printf '\043 SYNOPSIS\n\n%s\n\n' "$$synopsis"; \
	sed -E -f $(srcdir)/man/links.sed | $(AWK) -f $(srcdir)/man/tables.awk; \
	printf '\n\043 SEE ALSO\n\n%s, slurm.conf(5)\n\n' "$$see_also"; \
	echo "The whole manual starts at index.md, in snug's documentation folder."; \
	} | { page=$(@F); $(LOWDOWN) -s -Tman --out-no-smarty --parse-no-metadata --parse-no-autolink \
	-M title=$${page%.*} -M section=$$(echo $$page | tail -c 2) -M source='$(PACKAGE_STRING)' -o $@; } && \
	sed -E -i -f $(srcdir)/man/roff.sed $@

# Only the command's sources count, or a build from the tarball would make the page anew.
man/snug.1: docs/commands.md $(bin_snug_SOURCES) $(libcommand_a_SOURCES) $(man_filters) \
		configure.ac | bin/snug$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) man && commands=$$(bin/snug --help | sed -n 's/^  \([a-z]*\) .*/\1/p') && \
	summary="check, explain and preview the work of snug's Slurm plugins" && \
	synopsis='**snug** COMMAND [OPTION]...' && see_also='snug.conf(5), snug-plugins(8)' && \
	test -n "$$commands" && { cat $(srcdir)/docs/commands.md; printf '\n## Options\n'; \
	for command in $$commands; do \
		printf '\n### snug %s\n\n' $$command; bin/snug $$command --help | sed 's/^/    /'; \
	done; } | $(to_man)

man/snug.conf.5: docs/snug.conf.md $(man_filters) configure.ac
	$(AM_V_GEN)$(MKDIR_P) man && summary="the policy of snug's Slurm plugins" && \
	see_also='snug(1), snug-plugins(8)' && cat $(srcdir)/docs/snug.conf.md | $(to_man)

man/snug-plugins.8: docs/plugins.md docs/log.md $(man_filters) configure.ac
	$(AM_V_GEN)$(MKDIR_P) man && summary='layout, jobs per node, binding and suspension for Slurm' && \
	see_also='snug(1), snug.conf(5)' && \
	{ cat $(srcdir)/docs/plugins.md; printf '\n#'; cat $(srcdir)/docs/log.md; } | $(to_man)

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(docdir)'
	$(INSTALL_DATA) $(srcdir)/docs/* '$(DESTDIR)$(docdir)'

uninstall-local:
	for page in $(srcdir)/docs/*; do rm -f '$(DESTDIR)$(docdir)'/"$${page##*/}"; done
