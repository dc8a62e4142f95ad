# No weights until built. For (None, 1000, 64) it gives (None, 10), and its four gates hold
# 4 x (64 + 10 + 1) x 10 = 3,000 parameters.
#   curvefit summary --config configs/shapes/lstm.yaml
model:
  name: custom
  layers:
    - LSTM: {units: 10, activation: relu, input_shape: [1000, 64]}
