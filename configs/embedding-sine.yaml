# The Embedding front looks perfect on a sine, though it sees only the sign of each value.
#   curvefit train --config configs/embedding-sine.yaml
data:
  source: sine
  points: 2000      # Rows to generate.
  period: 25        # Rows in a cycle.
  window: 50        # The model sees two cycles,
  horizon: 1        # and forecasts the next row.
model:
  name: embedding   # Embedding, then LSTM. The Embedding casts each value to an integer id.
  levels: 2         # Ids that the training range spans. Try 64 for the cure.
training:
  seed: 0           # The same seed gives the same weights.
