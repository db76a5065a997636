# SPDX-License-Identifier: GPL-2.0-or-later
# Has a terminal show code in bold and as typed, with plain dashes and quotes and no hyphenation.
/^\.TH /a .nh\n.ad l\n.nr HY 0\n.ds AD l
s/\\f(C|\(CR|\[CR\])/\\fB/g
/^\./!s/\\?-/\\-/g
/^\./!s/'/\\(aq/g
