about:
  summary: what the paper leaves open, one calibration against the literature, and fp32 as a check on bf16
shared:
  seed: range(3)
sets:
  - {model: capsnet, init: lsuv, act: [aif, swish]}
  - {model: cnn, act: aif, act.eps: [0.001, 0.01, 0.1, 1]}
  - {model: cnn, act: aif, act.a: [-0.1, 0]}
  - {model: resnet20, act: relu, recipe: long, lr: [0.05, 0.1, 0.2], seed: 0}
  - {model: [cnn, resnet20], act: aif, precision: fp32}
