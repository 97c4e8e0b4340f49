"""The worker for Python targets. Arguments: triples of hook name, module or file, and function."""

import functools
import importlib
import importlib.util
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, TextIO

from tyler_properties.targets import wire
from tyler_properties.targets.in_process import InProcessRunner


@functools.cache
def _import_file(path: Path) -> ModuleType:
    root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
    sys.path.insert(0, str(root))
    if root != path.parent:  # Part of a package, so its relative imports must work.
        return importlib.import_module(".".join(path.relative_to(root).with_suffix("").parts))
    name = f"_target_{path.stem}" if path.stem in sys.modules else path.stem
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _load(source: str, name: str) -> Callable[..., Any]:
    is_file = source.endswith(".py")
    module = _import_file(Path(source).absolute()) if is_file else importlib.import_module(source)
    function: Any = functools.reduce(getattr, name.split("."), module)
    if not callable(function):
        raise TypeError(f"{name} is not a function")
    return function  # type: ignore[no-any-return]


def _take_standard_streams() -> tuple[TextIO, TextIO]:
    """Keep the pipes for the protocol. The target, C code included, prints to standard error."""
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies


def main(arguments: list[str]) -> None:
    requests, replies = _take_standard_streams()

    def send(request: dict[str, Any], **reply: Any) -> None:
        print(json.dumps({"id": request["id"], **reply}), file=replies, flush=True)

    hello = json.loads(requests.readline())
    sys.path.insert(0, str(Path.cwd()))
    # A file edited twice within a second would otherwise run from stale bytecode.
    sys.dont_write_bytecode = True
    try:
        triples = zip(arguments[::3], arguments[1::3], arguments[2::3], strict=True)
        runner = InProcessRunner({hook: _load(source, name) for hook, source, name in triples})
    except (Exception, SystemExit) as error:
        advice = ". Is it installed in this environment?" * isinstance(error, ModuleNotFoundError)
        send(hello, error=f"{type(error).__name__}: {error}{advice}")
        return
    send(
        hello,
        protocol=wire.PROTOCOL,
        functions=sorted(runner.functions),
        shares_memory=True,
        result=[wire.encode_array(wire.decode_array(probe)) for probe in hello["args"]],
    )
    for line in requests:
        message = json.loads(line)
        send(message, **wire.encode_reply(runner.call(wire.decode_request(message))))


if __name__ == "__main__":
    main(sys.argv[1:])
