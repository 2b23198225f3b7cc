function: leaky_relu
about:
  title: Leaky ReLU
  summary: "x for x ≥ 0, negative_slope·x below"
  code: torch.nn:LeakyReLU
  elementwise: true
  aliases: [lrelu]
negative_slope: 0.1
