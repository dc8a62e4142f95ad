data:
  source: /srv/example/decay.csv
  x: time
  y: signal
fit:
  formula: dA/dx = -k*A; A(0) = A0; y = A + c
  start: {}
  bounds: {}
  fix: {}
  robust: false
  level: 95.0
  noise: normal
  share: []
  derive: {}
  profile: false
