"""Measurements that need a live activation, but no run."""
