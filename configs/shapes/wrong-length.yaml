# Refused: input_length says 10 and the input has 12. Keras 3 alone would let it pass.
#   curvefit summary --config configs/shapes/wrong-length.yaml
model:
  name: custom
  layers:
    - Embedding: {input_dim: 1000, output_dim: 64, input_length: 10, batch_input_shape: [32, 12]}
