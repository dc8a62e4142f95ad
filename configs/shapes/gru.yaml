# No weights until built. For (None, 1000, 64) it gives (None, 10), and its three gates, with two
# biases each, hold 3 x (64 + 10 + 2) x 10 = 2,280 parameters.
#   curvefit summary --config configs/shapes/gru.yaml
model:
  name: custom
  layers:
    - GRU: {units: 10, activation: relu, input_shape: [1000, 64]}
