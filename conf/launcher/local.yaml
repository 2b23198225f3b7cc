name: local
about:
  summary: worker processes on this machine
