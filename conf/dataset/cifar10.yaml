name: cifar10
url: https://www.cs.toronto.edu/~kriz/
about:
  title: CIFAR-10
  summary: 60,000 colour images in 10 classes, 32 px
  code: aifbench.data.cifar10:load
  image_size: 32
