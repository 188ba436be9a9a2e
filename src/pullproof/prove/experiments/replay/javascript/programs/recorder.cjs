// Runs inside the project's tests. Each statement of a test calls `at` first, and each changed
// function calls `reached`. It writes down which statement led there, with the test's plain values.
"use strict";
const { appendFileSync } = require("fs");

const LOG = `${process.env.PULLPROOF_RECORDER}/calls.jsonl`;
const MOST_PER_STATEMENT = 12;
const LONGEST_VALUE = 2000;

// An expression that makes the value again. It throws for what is not plain data.
function sourceOf(value, depth = 0) {
  const inner = (each) => sourceOf(each, depth + 1);
  const tag = Object.prototype.toString.call(value).slice(8, -1); // Jest has classes of its own
  if (depth > 8) throw new RangeError("too deep");
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (["Undefined", "Null", "Number", "Boolean", "RegExp"].includes(tag)) return String(value);
  if (tag === "Date") return `new Date(${inner(value.toJSON())})`;
  if (tag === "Map" || tag === "Set") return `new ${tag}(${inner([...value])})`;
  if (tag === "Array" && value.length <= 100) return `[${value.map(inner).join(", ")}]`;
  const prototype = tag === "Object" && Object.getPrototypeOf(value);
  if (tag !== "Object" || (prototype && Object.getPrototypeOf(prototype))) {
    throw new TypeError("not plain data");
  }
  const fields = Object.entries(Object.getOwnPropertyDescriptors(value));
  if (fields.some(([, field]) => field.get)) throw new TypeError("reading it would run code");
  return `{${fields.map(([key, field]) => `${inner(key)}: ${inner(field.value)}`).join(", ")}}`;
}

function sourcesOf(values) {
  const sources = {};
  for (const [name, value] of Object.entries(values)) {
    try {
      const source = sourceOf(value);
      if (source.length <= LONGEST_VALUE) sources[name] = source;
    } catch {}
  }
  return sources;
}

function write(record) {
  try {
    appendFileSync(LOG, `${JSON.stringify(record)}\n`);
  } catch {
    // A test may have replaced what this needs, and must not fail for our sake.
  }
}

function recorder() {
  const counts = new Map();
  let current = []; // the statement of the test, and that of a helper which it called
  return {
    at(place, isInHelper, values) {
      const statement = { place, values, functions: new Set() };
      current = isInHelper ? [...current.slice(0, 1), statement] : [statement];
    },
    reached(name) {
      for (const { place, values, functions } of current) {
        const key = `${place.path}:${place.offset}:${name}`;
        const count = counts.get(key) || 0;
        if (functions.has(name) || count >= MOST_PER_STATEMENT) continue;
        functions.add(name);
        counts.set(key, count + 1);
        const record = { ...place, function: name, values: sourcesOf(values) };
        write({ ...record, interpreter: process.execPath });
      }
    },
  };
}

globalThis.__pullproof = globalThis.__pullproof || recorder();
