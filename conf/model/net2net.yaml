# @package _global_
defaults:
  - override /dataset: mnist

model:
  kind: net2net
  revision: 1
  growth: net2net  # net2net, or random as the control
  noise: 0.01      # on copied weights, as a share of their standard deviation
  about:
    title: Net2Net
    summary: a small teacher, grown wider and then deeper
    code: aifbench.models.net2net:GrowingNet
    protocol: net2net
    recipe: {optimizer: sgd, lr: 0.01, epochs: [8, 4, 4], augment: false}
    recipe_when:
      digits: {epochs: [3, 3, 3]}
      long: {lr: 0.02}
