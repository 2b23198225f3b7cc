function: elu
about:
  title: ELU
  summary: "x for x ≥ 0, alpha·(exp(x) − 1) below"
  code: torch.nn:ELU
  elementwise: true
alpha: 1.0
