function: maxout
about:
  title: Maxout
  summary: "the largest of each group of pool_size channels"
  code: aifbench.activations.maxout:MaxoutInBlocks
  acts_on: channels
pool_size: 2
