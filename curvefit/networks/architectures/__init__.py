"""Every network by name."""

from curvefit.networks.architectures import custom, dense, embedding, nested, recurrent
from curvefit.networks.blueprint import Architecture

ARCHITECTURES: dict[str, Architecture] = {
    "dense": dense.ARCHITECTURE,
    "lstm": recurrent.LSTM,
    "gru": recurrent.GRU,
    "embedding": embedding.EMBEDDING,
    "binned": embedding.BINNED,
    "nested": nested.ARCHITECTURE,
    "custom": custom.ARCHITECTURE,
}
