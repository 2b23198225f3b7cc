name: slurm
partition: null
account: null
gpus: 1
cpus: 4
memory_gb: null
minutes: 120    # a job that reaches this limit requeues and resumes
cluster: slurm  # local runs the same jobs on this machine, to try a set-up
about:
  summary: one Slurm job a run, through submitit
