# @package _global_
defaults:
  - override /dataset: cifar10

model:
  kind: resnet20
  revision: 1
  about:
    title: ResNet20
    summary: ResNet v1 with 20 layers
    aliases: [resnet20_v1]
    code: aifbench.models.resnet20:ResNet20
    protocol: scratch
    recipe: {optimizer: adam, lr: 0.001, epochs: [12], augment: true}
