"""The Hydra config groups; installed as `aifbench.conf`."""
