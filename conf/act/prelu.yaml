function: prelu
about:
  title: PReLU
  summary: "Leaky ReLU with a learned slope for each channel"
  code: torch.nn:PReLU
  elementwise: false
init: 0.25
