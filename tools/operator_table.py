"""Rewrites the table in docs/operators.md from the registry: python -m tools.operator_table"""

from pathlib import Path

from onnx import defs

from sentis.ops.registry import COUNT, OPERATORS

PAGE = Path(__file__).resolve().parent.parent / "docs" / "operators.md"
HEADING = "## Every operator\n"


def table() -> str:
    schemas = {schema.name: schema for schema in defs.get_all_schemas() if schema.domain == ""}
    lines, expanded, missing = ["| Operator | Attributes, over all opsets |", "|---|---|"], [], []
    for name in sorted({*schemas, *OPERATORS}):
        if name in OPERATORS:
            attributes = {attribute for version in OPERATORS[name] for attribute in version.attributes} - {COUNT}
            lines.append(f"| {name} | {', '.join(sorted(attributes))} |")
        elif schemas[name].has_function or schemas[name].has_context_dependent_function:  # type: ignore[attr-defined]
            expanded.append(name)
        else:
            missing.append(name)
    return (
        f"\n{chr(10).join(lines)}\n\n"
        + (f"Run from the function bodies that ONNX gives them: {', '.join(expanded)}.\n\n" if expanded else "")
        + f"Not supported: {', '.join(missing)}.\n"
    )


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text("utf-8").partition(HEADING)[0] + HEADING + table(), "utf-8")
