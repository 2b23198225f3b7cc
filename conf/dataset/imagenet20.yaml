name: imagenet20
url: https://s3.amazonaws.com/fast-ai-imageclas/
about:
  title: ImageNet-20
  summary: 5,000 ImageNet photographs in the 20 classes of Imagenette and Imagewoof
  code: aifbench.data.imagenet20:load
  image_size: 32
  weights_of: mobilenet
