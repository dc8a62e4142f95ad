data:
  source: '-'
  x: time
  y: signal
fit:
  formula: a*exp(-x/tau) + c
  start: {}
  bounds: {}
  fix: {}
  robust: false
  level: 95.0
