# @package _global_
defaults:
  - override /dataset: cifar10

model:
  kind: capsnet
  revision: 1
  about:
    title: CapsNet
    summary: four convolutions and one capsule a class, routed by agreement
    code: aifbench.models.capsnet:CapsNet
    protocol: scratch
    recipe: {optimizer: adam, lr: 0.001, epochs: [10], augment: true}
    recipe_when:
      long: {lr: 0.02}
