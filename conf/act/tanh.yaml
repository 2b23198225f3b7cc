function: tanh
about:
  title: Tanh
  summary: "the hyperbolic tangent"
  code: torch.nn:Tanh
  elementwise: true
