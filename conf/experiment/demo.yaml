about:
  summary: four activations on three seeds, with no download
shared:
  act: [aif, swish, maxout, relu]
  seed: range(3)
sets:
  - {model: cnn, dataset: mnist5k, epochs: 3}
