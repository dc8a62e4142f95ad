# The LSTM front on a sine, to set beside embedding-sine.yaml.
#   curvefit train --config configs/lstm-sine.yaml
data:
  source: sine
  points: 2000      # Rows to generate.
  period: 25        # Rows in a cycle.
  window: 50        # The model sees two cycles,
  horizon: 1        # and forecasts the next row.
model:
  name: lstm        # The LSTM reads the values themselves.
training:
  seed: 0           # The same seed gives the same weights.
