data:
  source: /srv/example/counts.csv
  x: x
fit:
  formula: peaks(gaussian) + line
  start: {}
  bounds: {}
  fix: {}
  robust: false
  level: 95.0
  noise: poisson
  share: []
  derive: {}
  profile: false
