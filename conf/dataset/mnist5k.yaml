name: mnist5k
about:
  title: MNIST-5k
  summary: 5,000 MNIST digits that ship with aifbench
  code: aifbench.data.mnist5k:load
  image_size: 28
  digits: true
