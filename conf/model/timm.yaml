# @package _global_
defaults:
  - override /dataset: cifar10

model:
  kind: timm
  revision: 1
  name: resnet18
  pretrained: false
  about:
    title: timm
    summary: any timm classifier, named by model.name, with its activations replaced
    code: aifbench.models.timm_classifier:TimmClassifier
    protocol: scratch
    recipe: {optimizer: adam, lr: 0.001, epochs: [12], augment: true}
    recipe_when:
      pretrained: {lr: 0.0001}
