# input_shape is a sample's shape, as --sample-shape is. The batch axis goes before it and the
# Embedding's after it, which makes five. What was meant is input_shape: [10].
#   curvefit summary --config configs/shapes/five-axes.yaml
model:
  name: custom
  layers:
    - Embedding: {input_dim: 1000, output_dim: 64, input_shape: [null, 10, 64]}
