function: softmax
about:
  title: Softmax
  summary: "exp(x), divided by its sum over the channels"
  code: torch.nn:Softmax
  elementwise: false
