about:
  summary: what the paper leaves open, and one calibration against the literature
shared:
  seed: range(3)
sets:
  - {model: capsnet, init: lsuv, act: [aif, swish]}
  - {model: cnn, act: aif, act.eps: [0.001, 0.01, 0.1, 1]}
  - {model: cnn, act: aif, act.a: [-0.1, 0]}
  - {model: resnet20, act: relu, recipe: long, seed: 0}
