"""The one training loop, and the hardware it runs on."""
