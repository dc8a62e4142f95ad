"""The networks' specs. They stand apart from network.py, which imports TensorFlow."""

from curvefit.models.spec import ModelSpec, deferred
from curvefit.models.storage import NETWORK
from curvefit.networks.architectures import ARCHITECTURES
from curvefit.settings.schema import TrainingConfig

_VECTORS = {"vectors", "attributes", "fine_tune", "unknown", "repeated"}
_COMMON = {"log", "anchor", *_VECTORS, *TrainingConfig.model_fields} - {"refit", "level"}

SPECS = [
    ModelSpec(
        name,
        fit=deferred("curvefit.models.network:fit_network"),
        load=deferred("curvefit.models.network:NetworkModel.load"),
        export=deferred("curvefit.export.network:network_forecast"),
        settings=frozenset({*_COMMON, *own}),
        inputs=frozenset({"features", "known", "vectors"}),
        tensorflow=True,
        stored_as=NETWORK,
    )
    for name, (_, own) in ARCHITECTURES.items()
]
