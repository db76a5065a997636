# Sentences for people that have been reworded on purpose: from the words of 0.1.0 to today's.

# Replay reads task counts from a trace that has them.
s/(each CPU of a job for one task)\./\1 unless the trace tells more./

# A wait names the job in the way and the figures. The patterns fit the jobs of log.bats.
s/the jobs in its way hold more memory than suspended jobs may/job Lmemory on memory holds 200M, and the budget is 50M/
s/more jobs are in its way than may be suspended on a node/job L2-or-L3 would make 2 suspended on count, and the limit is 1/

# Jobs with the former three options are laid out now.
s/--ntasks-per-node, --gres, --nodelist, --distribution or/--ntasks-per-socket, --nodelist, --exclusive or/

# There is a command for such a job now.
s/; the controller (forgets a job soon after its end)/. The controller \1; `snug report --job` does not/
