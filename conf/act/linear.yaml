function: linear
about:
  title: Linear
  summary: "x"
  code: torch.nn:Identity
  acts_on: values
  aliases: [identity]
