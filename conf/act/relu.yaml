function: relu
about:
  title: ReLU
  summary: "max(0, x)"
  code: torch.nn:ReLU
  elementwise: true
