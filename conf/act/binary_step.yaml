function: binary_step
about:
  title: Binary step
  summary: "1 for x ≥ 0, 0 below"
  code: aifbench.activations.binary_step:BinaryStep
  elementwise: true
