# SPDX-License-Identifier: GPL-2.0-or-later
# Fits the manual's Markdown to a man page: its headings, and links that a terminal cannot follow.
s/^# .*/# DESCRIPTION/
s/^## (.*)/# \U\1/
s/^### /## /
s/\[([^][]*)\]\(#[^)]*\)/\1/g
s/(\]\([^)#]*)#[^)]*/\1/g
s/\[snug\.conf\]\(snug\.conf\.md\)/snug.conf(5)/g
s/\]\(snug\.conf\.md\)/](snug.conf(5))/g
s/\]\(commands\.md\)/](snug(1))/g
s/\]\((plugins|log)\.md\)/](snug-plugins(8))/g
s/\[([^][]*)\]\(([^ )]*\)?)\)/\1 (\2)/g
