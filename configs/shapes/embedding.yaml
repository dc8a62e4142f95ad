# An Embedding adds an axis: (32, 10) ids become (32, 10, 64), with 1000 x 64 = 64,000 parameters.
#   curvefit summary --config configs/shapes/embedding.yaml
# It trains too. The curve's range is then spread over the 1000 ids, and a head is added.
#   curvefit train --config configs/shapes/embedding.yaml
data: {source: varying-peak, window: 10}
model:
  name: custom
  layers:
    - Embedding: {input_dim: 1000, output_dim: 64, input_length: 10, batch_input_shape: [32, 10]}
