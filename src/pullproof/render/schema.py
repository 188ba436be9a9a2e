"""The report's JSON Schema. `make schema` writes it to the copy that the package ships."""

import msgspec

from pullproof.model.report import Report
from pullproof.render.json import dumps


def schema() -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dumps(dialect | msgspec.json.schema(Report))


if __name__ == "__main__":
    print(schema())
