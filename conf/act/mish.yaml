function: mish
about:
  title: Mish
  summary: "x·tanh(softplus(x))"
  code: torch.nn:Mish
  acts_on: values
