"""The files that runs, probes and trials leave behind. Nothing here imports torch."""
