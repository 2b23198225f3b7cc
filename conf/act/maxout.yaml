function: maxout
about:
  title: Maxout
  summary: "the largest of each pool_size neighbouring channels"
  code: aifbench.activations.maxout:Maxout
  acts_on: channels
pool_size: 2
