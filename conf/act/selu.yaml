function: selu
about:
  title: SELU
  summary: "ELU, scaled to normalise itself"
  code: torch.nn:SELU
  elementwise: true
