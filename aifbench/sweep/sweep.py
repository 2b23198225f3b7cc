"""Checking a list of runs, and training those that are not done."""

__lazy_modules__ = ["aifbench.sweep.slurm"]

from collections.abc import Collection

from aifbench.run.job import usable_cores
from aifbench.run.progress import say
from aifbench.spec.settings import Launcher, RunSpec
from aifbench.sweep.local import run_locally
from aifbench.sweep.plan import Plan, check_writable, fill_machine, make_jobs, make_plan
from aifbench.sweep.slurm import run_on_cluster
from aifbench.sweep.workers import Workers


def settle(
    specs: list[RunSpec], unclaimed: Collection[str], launcher: Launcher, pool: Workers
) -> list[RunSpec]:
    """Refuse bad input, and complete each spec so that it has its ids."""
    for out in {spec.out for spec in specs}:
        check_writable(out)
    return pool.ask("aifbench.run.preflight:settle", specs, set(unclaimed), launcher.name == "local")


def concurrency_of(specs: list[RunSpec], launcher: Launcher, pool: Workers) -> int:
    """How many of `specs` train at once on this machine."""
    gpus = pool.ask("aifbench.run.preflight:count_gpus", {spec.device for spec in specs})
    return min(launcher.jobs or fill_machine(gpus), len(specs))


def sweep(specs: list[RunSpec], launcher: Launcher, pool: Workers) -> Plan:
    """Train the settled `specs`. One failure stops no other run; the plan lists them all."""
    plan = make_plan(specs)
    done = len(plan.specs) - len(plan.pending) - len(plan.failures)
    say(f"{len(plan.specs)} run(s): {done} already done, {len(plan.pending)} to train")
    if not plan.pending:
        return plan
    pending = [plan.specs[run_id] for run_id in plan.pending]
    pool.ask("aifbench.run.preflight:rehearse", pending, launcher.name == "local")
    if launcher.name == "slurm":
        failures = run_on_cluster(make_jobs(plan, 1, launcher.cpus), launcher)
    else:
        concurrency = concurrency_of(pending, launcher, pool)
        jobs = make_jobs(plan, concurrency, threads=max(1, usable_cores() // concurrency))
        failures = run_locally(jobs, pool, concurrency)
    plan.failures.update(failures)
    return plan
