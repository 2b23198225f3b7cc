name: folder
path: null
about:
  title: Folder
  summary: your own images, one folder a class, at dataset.path=DIR
  code: aifbench.data.folder:load
  image_size: 32
