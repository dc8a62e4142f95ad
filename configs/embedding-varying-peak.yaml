# The collapse: the error looks fair, but every predicted peak has the same height.
#   curvefit train --config configs/embedding-varying-peak.yaml
data:
  source: varying-peak
  points: 2000      # Rows to generate.
  period: 25        # Rows in a cycle.
  window: 50        # The model sees two cycles,
  horizon: 1        # and forecasts the next row.
model:
  name: embedding   # Embedding, then LSTM. The Embedding casts each value to an integer id.
  levels: 2         # Ids that the training range spans. Try 64 for the cure.
training:
  seed: 0           # The same seed gives the same weights.
