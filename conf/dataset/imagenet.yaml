name: imagenet
path: null  # null takes DATA_DIR/imagenet
about:
  title: ImageNet
  summary: ILSVRC 2012, from your own copy
  code: aifbench.data.imagenet:load
  image_size: 32
  weights_of: mobilenet
