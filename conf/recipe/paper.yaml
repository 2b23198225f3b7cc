# The optimiser, rate, epochs and augmentation are each model's own.
name: paper
batch_size: 128
schedule: linear_tail
weight_decay: 0.0
about:
  summary: the short runs behind the paper's Table 1
