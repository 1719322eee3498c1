"""A kernel takes a module's bytecode from the fork server only if that is of the text it got."""

from types import ModuleType

from guarded_kernel import KERNELSIDE
from nbwarden.kernelside.boot import TextImporter
from nbwarden.relay.bytecode import compiled_by_source


def load(source, compiled):
    module = ModuleType("sent.patching")
    TextImporter("sent", {"patching": source}, compiled).exec_module(module)
    return module


def test_bytecode_stands_for_the_same_text_alone():
    source = (KERNELSIDE / "runtime/patching.py").read_bytes().decode()
    compiled = compiled_by_source()
    cached = compiled[source]
    assert load(f"{source}\noverride = 'edited'", compiled).override == "edited"
    code = load(source, compiled).override.__code__
    assert any(code is constant for constant in cached.co_consts)
    assert code.co_filename == "sent/patching.py"
