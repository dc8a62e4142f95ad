# Refused: build() takes the batch axis too, so (1000, 64) must be (None, 1000, 64).
#   curvefit summary --config configs/shapes/no-batch-axis.yaml
model:
  name: custom
  layers:
    - LSTM: {units: 10, activation: relu, batch_input_shape: [1000, 64]}
