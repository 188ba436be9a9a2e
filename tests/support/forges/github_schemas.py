"""GitHub's published schemas, as the judge of our requests and of the stand-in's answers."""

import functools

import graphql
import msgspec
from openapi_schema_validator import OAS30Validator

from support.forges import tools

_BLANKS = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}


@functools.cache
def _rest():
    return msgspec.json.decode(tools.REST_SCHEMA.read_bytes())


@functools.cache
def graphql_schema():
    data = msgspec.json.decode(tools.GRAPHQL_SCHEMA.read_bytes())
    # The schema fails its own validation on some deprecations. Queries are validated still.
    schema = graphql.build_client_schema(data.get("data", data), assume_valid=True)
    # GitHub sends ids of more than 32 bits in this `Int`.
    schema.type_map["CheckRun"].fields["databaseId"].type = graphql.GraphQLScalarType("Long")
    return schema


def _resolve(schema):
    while "$ref" in schema:
        *_, kind, name = schema["$ref"].split("/")
        schema = _rest()["components"][kind][name]
    return schema


def _validate(value, schema):
    OAS30Validator({**schema, "components": _rest()["components"]}).validate(value)


def _operation(method, template):
    return _rest()["paths"][template][method.lower()]


def check_request(request, template):
    operation = _operation(request.method, template)
    parameters = {p["name"]: p["schema"] for p in map(_resolve, operation.get("parameters", ()))}
    for name, value in request.query.items():
        _validate(int(value) if value.isdigit() else value, parameters[name])
    if request.body:
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        _validate(request.json, schema)
        _complete(request.json, schema)


def checked_reply(method, template, status, body):
    """`body` with blanks for the required fields that it leaves out, once it is valid."""
    content = _resolve(_operation(method, template)["responses"][str(status)])["content"]
    schema = content["application/json"]["schema"]
    whole = _complete(body, schema)
    _validate(whole, schema)
    return whole


def _complete(value, schema):
    """Also refuses fields that the schema does not know, which validation alone lets through."""
    schema = _resolve(schema)
    if isinstance(value, list):
        return [_complete(item, schema["items"]) for item in value]
    if not isinstance(value, dict):
        return value
    fields = schema["properties"]
    blanks = {
        name: _blank(fields.get(name, {"nullable": True}))
        for name in schema.get("required", ())
        if name not in value
    }
    return blanks | {name: _complete(item, fields[name]) for name, item in value.items()}


def _blank(schema):
    schema = _resolve(schema)
    if "allOf" in schema:  # where `nullable` has no effect
        return _blank(schema["allOf"][0])
    if schema.get("nullable"):
        return None
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("format") == "date-time":
        return "2024-01-01T00:00:00Z"
    return _complete({}, schema) if "properties" in schema else _BLANKS[schema["type"]]
