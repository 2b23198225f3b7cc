# @package _global_
defaults:
  - override /dataset: mnist

model:
  kind: cnn
  revision: 1
  about:
    title: CNN
    summary: two convolutions and a dense layer, with dropout
    code: aifbench.models.cnn:CNN
    protocol: scratch
    recipe: {optimizer: adam, lr: 0.001, epochs: [12], augment: false}
    recipe_when:
      long: {lr: 0.02}
