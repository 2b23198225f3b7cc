"""One run: its checks, its lock, resuming it and recording it."""
