# The cure: the same Embedding network, with enough ids to tell one height from another.
#   curvefit train --config configs/binned-varying-peak.yaml
data:
  source: varying-peak
  window: 50
  horizon: 1
model:
  name: binned
  levels: 64        # Ids that the training range spans.
