"""YAML as people type it, read within limits, with the line of every key."""

import re
from pathlib import Path
from typing import Any, ClassVar

import yaml

from curvefit.decoding import decode
from curvefit.errors import ConfigError

Key = tuple[str | int, ...]

MAX_BYTES = 256_000
MAX_DEPTH = 20
# Counted with aliases written out, which is how a few lines can stand for gigabytes.
MAX_VALUES = 10_000


class _Loader(yaml.SafeLoader):
    """YAML 1.2's scalars: 1e-3 is a number, and `no`, `007` and `2020-01-01` stay text."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise _fault(f"it nests more than {MAX_DEPTH} deep", self.get_mark())
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]{0,30})",
    "float": r"[-+]?((\.[0-9]+|[0-9]+\.[0-9]*)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"({_pattern})$"), None)


def read_config_file(path: Path) -> tuple[Any, dict[Key, int]]:
    """The file's content, and the line of each key."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(
            f"Cannot read the config {path}: {error.strerror}. Check the path after --config."
        ) from error
    if len(raw) > MAX_BYTES:
        raise ConfigError(
            f"{path} is larger than a config's limit of {MAX_BYTES // 1000} kB. "
            "If it holds data, give it without --config."
        )
    # Text copied from a web page has no-break spaces, which YAML takes for letters.
    return parse_yaml(decode(raw).text.replace("\u00a0", " "), str(path))


def parse_yaml(text: str, place: str) -> tuple[Any, dict[Key, int]]:
    lines: dict[Key, int] = {}
    try:
        loader = _Loader(text)
        node = loader.get_single_node()
        if node is None:
            return None, lines
        _index(node, (), lines)
        return loader.construct_document(node), lines
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ConfigError(
            f"{place}{line}: {error.problem}. A config holds each 'key: value' once, indented "
            "with spaces, not tabs; put a Windows path in single quotes."
        ) from error
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        reason = str(error).partition("\n")[0]
        raise ConfigError(f"{place} is not valid YAML: {reason}. Use plain values.") from error


def _index(node: yaml.Node, key: Key, lines: dict[Key, int]) -> None:
    """Record the lines below `node`. Refuse a repeated key, which PyYAML would let the last win."""
    if len(lines) > MAX_VALUES or len(key) > MAX_DEPTH:
        raise _fault(
            f"with its aliases written out it passes {MAX_VALUES:,} values or {MAX_DEPTH} levels",
            node.start_mark,
        )
    children: list[tuple[str | int, yaml.Node, yaml.Node]] = []
    if isinstance(node, yaml.SequenceNode):
        children = [(number, item, item) for number, item in enumerate(node.value)]
    elif isinstance(node, yaml.MappingNode):
        children = [(name.value, name, value) for name, value in node.value]
    for name, marked, value in children:
        if isinstance(name, list):
            raise _fault("a key must be a plain word", marked.start_mark)
        if first := lines.get((*key, name)):
            raise _fault(f"the key '{name}' is repeated, first on line {first}", marked.start_mark)
        lines[(*key, name)] = marked.start_mark.line + 1
        _index(value, (*key, name), lines)


def _fault(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)
