function: aif
about:
  title: AIF
  summary: "s·x³/(x²+eps), where s is 1 for x ≥ 0 and a below"
  code: aifbench.activations.aif:AIF
  elementwise: true
eps: 0.01
a: 0.1
