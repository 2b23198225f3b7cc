# @package _global_
defaults:
  - override /dataset: imagenet20

model:
  kind: mobilenet
  revision: 1
  name: mobilenetv2_100.ra_in1k
  swap: head  # head: the backbone stays frozen; all: its activations are replaced and it is fine-tuned
  about:
    title: MobileNet
    summary: a pretrained MobileNetV2 under a new dense head
    code: aifbench.models.mobilenet:Transfer
    protocol: transfer
    recipe: {optimizer: adam, lr: 0.0001, epochs: [50], augment: false}
    recipe_when:
      long: {lr: 0.003}
