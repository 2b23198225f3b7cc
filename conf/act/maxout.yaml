function: maxout
about:
  title: Maxout
  summary: "the largest of each group of pool_size channels"
  code: aifbench.activations.maxout:MaxoutInBlocks
  elementwise: false
pool_size: 2
