# Refused: the Embedding keeps the feature axis of (batch, 50, 1), and the LSTM gets four axes.
#   curvefit summary --config configs/shapes/feature-axis.yaml
model:
  name: custom
  layers:
    - Embedding: {input_dim: 1000, output_dim: 64, input_shape: [50, 1]}
    - LSTM: {units: 10}
