#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The short soak would notice a plugin's fault, in the controller and on a node.

load cluster

# Builds canary.c as the soak builds the plugins, and puts it where they are.
start_with_canary() {
    local -a flags
    read -ra flags <<<"$(<"$SNUG_ROOT/test/soak/sanitizer-flags") $(configured SLURM_CPPFLAGS)"
    flags+=(-shared -fPIC "$SNUG_ROOT/test/live/canary.c")
    start_cluster --sanitized --nodes='n1 CPUs=2'
    cc "${flags[@]}" -o ../snug/lib/canary.so
    cc "${flags[@]}" -o ../snug/lib/job_submit_canary.so -DCANARY_TYPE='"job_submit/canary"'
    echo "required $SNUG_SANDBOX/snug/lib/canary.so" >../etc/plugstack.conf
    sed -i 's/^JobSubmitPlugins=.*/JobSubmitPlugins=canary/' "$SLURM_CONF"
}

# The kinds of finding that the soak makes of the reports so far.
findings() {
    PYTHONPATH=$SNUG_ROOT/test/soak python3 -B -c 'import logs, pathlib, sys
print(*sorted({f.check for f in logs.check_reports(pathlib.Path(sys.argv[1]))}))' "$SNUG_SANDBOX"
}

@test "sanitizer: the controller's leak, overrun and undefined behaviour are findings" {
    export CONTROLLER_MAY_BE_DOWN=1
    start_with_canary
    sandbox stop-daemon slurmctld
    for case in none= leak=leak overrun=sanitizer undefined=sanitizer; do
        rm -f ../reports/*
        CANARY=${case%=*} sandbox start-daemon slurmctld
        if submit --hold; then sandbox stop-daemon slurmctld; fi
        wait_for_output "${case#*=}" findings
    done
}

@test "sanitizer: so are those of a step" {
    start_with_canary
    for case in none= leak=leak overrun=sanitizer undefined=sanitizer; do
        sandbox stop-daemon n1
        rm -f ../reports/*
        CANARY=${case%=*} sandbox start-daemon n1
        job=$(submit --wrap=true)
        [[ $case != none= ]] || wait_for COMPLETED "$job"
        wait_for_output "${case#*=}" findings
        cancel "$job"
    done
}
