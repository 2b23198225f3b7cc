name: long
optimizer: nesterov
lr: 0.1
epochs: 100
batch_size: 128
schedule: warmup_cosine
weight_decay: 0.0005
augment: true
about:
  summary: training to convergence, with Nesterov SGD, warm-up and cosine decay
