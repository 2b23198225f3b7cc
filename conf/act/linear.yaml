function: linear
about:
  title: Linear
  summary: "x"
  code: torch.nn:Identity
  elementwise: true
  aliases: [identity]
