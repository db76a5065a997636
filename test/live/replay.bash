# SPDX-License-Identifier: GPL-2.0-or-later
# Traces for `snug replay`, written to trace.swf.

# trace 'SUBMIT RUN CPUS [LIMIT [QUEUE [MEGABYTES-A-CPU [PARTITION]]]]'...
trace() {
    printf '; Queue: %s\n' '1 low' '2 mid' '3 high' >trace.swf
    printf '; Partition: %s\n' '1 small' '2 large' '3 gone' >>trace.swf
    printf '%s\n' "$@" | awk '{ print NR, $1, -1, $2, $3, -1, -1, $3, $4 ? $4 : $2,
        $6 ? $6 * 1024 : -1, 1, 1, 1, -1, $5 ? $5 : -1, $7 ? $7 : -1, -1, -1 }' >>trace.swf
}

# random_trace SEED JOBS JOBS-A-STEP MOST-CPUS MOST-MEGABYTES: the same with every awk. A step is
# 100 s, and a job runs for up to six, the longest in the lowest QOS.
random_trace() {
    local -a jobs
    mapfile -t jobs < <(awk -v seed="$1" -v count="$2" -v rate="$3" -v cpus="$4" -v memory="$5" '
        function below(limit) { seed = seed * 16807 % 2147483647; return int(seed / 7) % limit }
        BEGIN { for (i = 0; i < count; i++) {
            qos = 1 + below(3); run = 100 + 100 * below(qos == 1 ? 6 : qos == 2 ? 3 : 1)
            limit = run + 100 * below(4); size = 1 + below(1 + below(cpus))
            megabytes = memory ? 100 + below(memory - 99) : 0
            print 100 + 100 * int(i / rate), run, size, limit, qos, megabytes } }')
    trace "${jobs[@]}"
}
