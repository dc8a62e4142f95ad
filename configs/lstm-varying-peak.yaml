# The LSTM front follows the peaks that the Embedding front cannot see.
#   curvefit train --config configs/lstm-varying-peak.yaml
data:
  source: varying-peak
  points: 2000      # Rows to generate.
  period: 25        # Rows in a cycle.
  window: 50        # The model sees two cycles,
  horizon: 1        # and forecasts the next row.
model:
  name: lstm        # The LSTM reads the values themselves.
training:
  seed: 0           # The same seed gives the same weights.
