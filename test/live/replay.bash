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

# random_dump SEED JOBS JOBS-A-STEP MOST-TASKS MOST-MEGABYTES SHAPE...: the same as sacct would print
# it, written to dump.txt. A job has one of the shapes: any, N (of 1 to 3), c (of 2 or 3), or gpu.
# Time limits differ by days, so that the jobs end in one order by them, however fast they are played.
random_dump() {
    awk -v seed="$1" -v count="$2" -v rate="$3" -v most="$4" -v memory="$5" -v list="${*:6}" -v OFS='|' '
        function below(limit) { seed = seed * 16807 % 2147483647; return int(seed / 7) % limit }
        BEGIN {
            kinds = split(list, shapes, " ")
            print "JobID|Submit|ElapsedRaw|Timelimit|ReqCPUS|NTasks|ReqNodes|NNodes|ReqMem|ReqTRES|SubmitLine"
            for (i = 0; i < count; i++) {
                shape = shapes[1 + below(kinds)]; tasks = 1 + below(1 + below(most))
                width = shape == "c" ? 2 + below(2) : 1; nodes = shape == "N" ? 1 + below(3) : shape == "gpu"
                tasks = nodes ? nodes + below(3 * nodes) : int((tasks + width - 1) / width)
                gpus = shape == "gpu" ? 1 + below(2) : 0; megabytes = 100 + below(memory - 99)
                print i + 1, 100 + 100 * int(i / rate), 100 + 100 * below(4), (1 + i * 37 % 101) "-00:00:00", tasks * width, tasks,
                    nodes ? nodes : 1, nodes ? nodes : (tasks > 1) + 1, megabytes "Mc", gpus ? "gres/gpu=" gpus : "",
                    "sbatch -n " tasks " -c " width " --mem-per-cpu=" megabytes (nodes ? " -N " nodes : "") \
                    (gpus ? " --gres=gpu:" gpus : "")
            }
        }' >dump.txt
}
