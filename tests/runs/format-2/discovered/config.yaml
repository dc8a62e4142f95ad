data:
  source: /srv/example/pendulum.csv
  x: length
  y: period
fit:
  formula: a*sqrt(length/gravity)
  start:
    a: 6.2774787334562205
  bounds: {}
  fix: {}
  robust: false
  level: 95.0
  noise: normal
  share: []
  derive: {}
  profile: false
