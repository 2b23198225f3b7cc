"""Checking a list of runs, and training those that are not done."""

__lazy_modules__ = ["aifbench.sweep.slurm"]

from collections.abc import Collection

from aifbench.run.progress import say
from aifbench.spec.settings import Launcher, RunSpec
from aifbench.sweep.local import run_locally
from aifbench.sweep.plan import Plan, check_writable, make_jobs, make_plan
from aifbench.sweep.sharing import Sharing, share
from aifbench.sweep.slurm import run_on_cluster
from aifbench.sweep.workers import Workers


def settle(specs: list[RunSpec], unclaimed: Collection[str], launcher: Launcher, pool: Workers) -> list[RunSpec]:
    """Refuse bad input, and complete each spec so that it has its ids."""
    for out in {spec.out for spec in specs}:
        check_writable(out)
    return pool.ask("aifbench.run.preflight:settle", specs, set(unclaimed), launcher.name == "local")


def rehearse(specs: list[RunSpec], fill_caches: bool, pool: Workers) -> None:
    pool.ask("aifbench.run.preflight:rehearse", specs, fill_caches)


def share_machine(specs: list[RunSpec], runs: int, launcher: Launcher, pool: Workers) -> Sharing:
    free = pool.ask("aifbench.run.preflight:free_on_gpus", {spec.device for spec in specs})
    return share(specs, runs, launcher.jobs, free)


def sweep(specs: list[RunSpec], launcher: Launcher, pool: Workers, sharers: int | None = None) -> Plan:
    """Train the settled `specs`. One failure stops no other run; the plan lists them all.

    `sharers` is how many runs will use each activation's compiled code, if more sweeps are to follow.
    """
    plan = make_plan(specs)
    done = len(plan.specs) - len(plan.pending) - len(plan.failures)
    say(f"{len(plan.specs)} run(s): {done} already done, {len(plan.pending)} to train")
    if not plan.pending:
        return plan
    pending = [plan.specs[run_id] for run_id in plan.pending]
    rehearse(pending, launcher.name == "local", pool)
    if launcher.name == "slurm":
        failures = run_on_cluster(make_jobs(plan, 1, launcher.cpus, sharers=1), launcher)
    else:
        sharing = share_machine(pending, len(pending), launcher, pool)
        failures = run_locally(make_jobs(plan, sharing.runs, sharing.threads, sharers), pool, sharing)
    plan.failures.update(failures)
    plan.find_folders()  # another sweep may have made some, under its own label
    return plan
