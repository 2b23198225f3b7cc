function: swish
about:
  title: Swish
  summary: "x·sigmoid(x)"
  code: torch.nn:SiLU
  elementwise: true
  aliases: [silu]
