# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Finds the public job traces, which are not part of snug. docs/figures.md says where they are from.

TRACES=${SNUG_DATA:-$SNUG_ROOT/../shared/data}/traces
# shellcheck disable=SC2034 # for the scripts that source this
CURIE=$TRACES/CEA-Curie-2011-2.1-cln.swf.gz RICC=$TRACES/RICC-2010-2.swf.gz
# shellcheck disable=SC2034
BLUE=$TRACES/SDSC-BLUE-2000-4.2-cln.swf.gz

# skip_without FILE...
skip_without() {
    local file
    for file; do
        [[ -r $file ]] && continue
        say "skipped: there is no $file; set SNUG_DATA to the folder that holds traces/"
        exit 0
    done
}

# records_of TRACE FIRST COUNT
records_of() {
    zcat "$1" | awk -v first="$2" -v count="$3" '!/^;/ && ++n >= first && n < first + count'
}
