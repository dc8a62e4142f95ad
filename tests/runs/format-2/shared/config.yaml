data:
  source: /srv/example/doses.csv
  x: dose
  y: response
  id:
  - drug
fit:
  formula: dose_response
  start: {}
  bounds: {}
  fix: {}
  robust: false
  level: 95.0
  noise: normal
  share:
  - top
  - bottom
  derive:
    shift: ec50[new]/ec50[old]
  profile: true
