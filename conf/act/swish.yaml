function: swish
about:
  title: Swish
  summary: "x·sigmoid(x)"
  code: torch.nn:SiLU
  acts_on: values
  aliases: [silu]
