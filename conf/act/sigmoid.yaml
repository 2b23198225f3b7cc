function: sigmoid
about:
  title: Sigmoid
  summary: "1/(1 + exp(−x))"
  code: torch.nn:Sigmoid
  elementwise: true
