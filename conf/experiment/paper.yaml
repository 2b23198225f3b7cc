about:
  summary: every run behind Table 1
shared:
  act: [aif, swish, maxout, relu, leaky_relu]
  seed: range(10)
sets:
  - {model: cnn, dataset: mnist}
  - {model: resnet20, dataset: cifar10}
  - {model: capsnet, dataset: cifar10}
  - {model: net2net, dataset: mnist}
  - {model: net2net, dataset: cifar10}
  - {model: mobilenet, dataset: imagenet20}
