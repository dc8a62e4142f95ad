# input_dim bounds the ids (0 to 999), not the length: a sequence of 5000 ids is fine.
#   curvefit summary --config configs/shapes/input-dim.yaml
model:
  name: custom
  layers:
    - Embedding: {input_dim: 1000, output_dim: 64, batch_input_shape: [32, 5000]}
