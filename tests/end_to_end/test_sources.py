"""What the compiler and the linker let pass."""

import re
from collections import defaultdict


def shared_types(text):
    """The types that a source defines outside unnamed namespaces, each with its namespace."""
    text = re.sub(r"^namespace \{$.*?^\}  // namespace$", "", text, flags=re.MULTILINE | re.DOTALL)
    for namespace, body in re.findall(r"^namespace ([\w:]+) \{$(.*?)^\}  // namespace \1$", text,
                                      re.MULTILINE | re.DOTALL):
        for name in re.findall(r"^(?:class|struct|enum class) (\w+)(?: final)?(?: :[^:]| \{)", body, re.MULTILINE):
            yield f"{namespace}::{name}"


def test_no_two_types_share_a_name(trainyard):
    # The linker would keep one's inline members for both, and the program would fail only in some builds.
    files = defaultdict(list)
    for folder in ("src", "actors", "include"):
        for path in (trainyard.root / folder).rglob("*.[ch]pp"):
            for name in shared_types(path.read_text()):
                files[name].append(str(path.relative_to(trainyard.root)))
    assert "trainyard::Layout" in files
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}
