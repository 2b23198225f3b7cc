name: mnist
url: https://ossci-datasets.s3.amazonaws.com/mnist/
about:
  title: MNIST
  summary: 70,000 handwritten digits, 28 px
  code: aifbench.data.mnist:load
  image_size: 28
  digits: true
