function: mish
about:
  title: Mish
  summary: "x·tanh(softplus(x))"
  code: torch.nn:Mish
  elementwise: true
