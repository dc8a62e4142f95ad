data:
  sheet: null
  block: null
  dates: null
  decimal: null
  delimiter: null
  encoding: null
  missing: []
  source: /srv/example/cafe.csv
  x: null
  y:
  - sales
  id: null
  feature: []
  known:
  - promo
  - price
  calendar: false
  resample: null
  aggregate: null
  future: null
  holidays:
  - US
  events: /srv/example/events.csv
  limits:
  - 0.0
  - null
  repair: null
  totals: false
  window: 28
  horizon: 7
  season: 7
  split: null
  fold: null
  points: 2000
  period: 25.0
  noise: 0.0
  series: 1
  seed: 0
model:
  name: auto
  units: null
  depth: null
  levels: null
  patch: null
  dropout: 0.0
  log: null
  anchor: null
  layers: []
  members: []
  pretrained: false
  vectors: null
  attributes: null
  fine_tune: false
  unknown: zeros
  repeated: error
training:
  epochs: null
  steps: null
  batch_size: null
  patience: null
  learning_rate: null
  schedule: null
  loss: null
  seed: 0
  refit: null
  time_budget: null
  level: 90.0
  quantiles:
  - 10.0
  - 90.0
