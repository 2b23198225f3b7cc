"""What the fork server imports once, so that no worker has to."""

import atexit
import gc
import os
import signal

# Ctrl-C reaches the whole process group, and it is the parent's to handle.
signal.signal(signal.SIGINT, signal.SIG_IGN)
gc.disable()  # importing torch makes a million objects and no garbage

import torch._dynamo  # noqa: E402, F401  (torch.optim needs it)

import aifbench.run.execute  # noqa: E402
import aifbench.run.preflight  # noqa: E402, F401

gc.freeze()
gc.enable()
# The server has nothing to save. Tearing torch down would take a second, with the user's pipes held open.
atexit.register(os._exit, 0)
