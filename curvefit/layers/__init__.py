"""Keras layers for nested sequences and pre-trained vectors.

Importing this package also registers the layers that curvefit's saved models are made of.
"""

import pkgutil
from importlib import import_module

from curvefit.layers.cycles import Cycles
from curvefit.layers.elementwise import Elementwise
from curvefit.layers.expand import Expand
from curvefit.layers.first_seq import FirstSeq
from curvefit.layers.input_idx import InputIdxLayer
from curvefit.layers.last_seq import LastSeq
from curvefit.layers.lists import nested, to_lists
from curvefit.layers.load_embedding import LoadEmbeddingLayer
from curvefit.layers.pooling import Pooling
from curvefit.layers.pretrained_embedding import PretrainedEmbedding
from curvefit.layers.sequences import nested_input

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

__all__ = [
    "Cycles",
    "Elementwise",
    "Expand",
    "FirstSeq",
    "InputIdxLayer",
    "LastSeq",
    "LoadEmbeddingLayer",
    "Pooling",
    "PretrainedEmbedding",
    "nested",
    "nested_input",
    "to_lists",
]
