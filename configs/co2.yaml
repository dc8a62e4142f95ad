# A year of monthly CO2 at Mauna Loa, forecast from real measurements.
#   curvefit train --config configs/co2.yaml
data:
  source: ../data/co2.csv   # Paths are relative to this file.
  x: month
  y: co2
  horizon: 12               # The window and the season are chosen from the training rows.
  split: [0.7, 0.1, 0.2]    # Train, validation and test, in time order.
model:
  name: auto                # Tries several models, and blends those that validate best.
training:
  level: 90                 # Of the prediction intervals, in percent.
