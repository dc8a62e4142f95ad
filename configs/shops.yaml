# Each shop's tags tell the network what one week of its sales cannot. Then forecast new shops with
#   curvefit predict --data data/new-shops.csv
data: {source: ../data/shops.csv, id: shop, x: day, y: sales, window: 7, horizon: 7}
model:
  name: dense
  vectors: ../data/tags.tsv
  attributes: ../data/shop-tags.tsv
  # A week is too little to show a new shop's usual level, so each window is scaled by itself.
  anchor: mean
  log: false
training: {learning_rate: 0.01}
