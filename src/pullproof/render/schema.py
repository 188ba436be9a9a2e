"""The JSON Schemas. `make schema` writes them to the copies that the package ships."""

from pathlib import Path

import msgspec

from pullproof.model.board import Board
from pullproof.render.json import dumps
from pullproof.render.json.v1 import Report

SCHEMAS = {"report.schema.json": Report, "status.schema.json": Board}


def schema(kind: type = Report) -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dumps(dialect | msgspec.json.schema(kind))


if __name__ == "__main__":
    for name, kind in SCHEMAS.items():
        (Path(__file__).parent.parent / name).write_text(f"{schema(kind)}\n", encoding="utf-8")
