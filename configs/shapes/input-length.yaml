# input_length has one entry for each axis after the batch. A null is taken from the input, and
# an unknown input length from input_length: (32, 5, None) becomes (32, 5, 10, 64).
#   curvefit summary --config configs/shapes/input-length.yaml
model:
  name: custom
  layers:
    - Embedding:
        input_dim: 1000
        output_dim: 64
        input_length: [null, 10]
        batch_input_shape: [32, 5, null]
