function: gelu
about:
  title: GELU
  summary: "x·Φ(x)"
  code: torch.nn:GELU
  elementwise: true
