// Like JSON, but for any value, and with no private state or chance order.
function show(value, depth = 0) {
  const inner = (each) => show(each, depth + 1);
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return "[Function]";
  if (value === null || typeof value !== "object") return String(value);
  if (depth > 6) return "...";
  if (value instanceof Date) return `Date(${value.toJSON()})`;
  if (value instanceof RegExp || value instanceof Error || value instanceof URL) return `${value}`;
  const isPlain = [null, Object.prototype].includes(Object.getPrototypeOf(value));
  const name = isPlain || Array.isArray(value) ? "" : `${value.constructor?.name || "Iterator"} `;
  if (typeof value[Symbol.iterator] === "function") {
    const items = [];
    for (const each of value) if (items.push(inner(each)) >= 200) break;
    return `${typeof value.next === "function" ? "Iterator " : name}[${items.join(", ")}]`;
  }
  const keys = Object.keys(value).filter((key) => isPlain || !/^[_$]/.test(key));
  const label = (key) => (/^[A-Za-z_$][\w$]*$/.test(key) ? key : JSON.stringify(key));
  return `${name}{${keys.sort().map((key) => `${label(key)}: ${inner(value[key])}`).join(", ")}}`;
}

function showError(error) {
  return error instanceof Error ? `${error.name}: ${error.message}` : `Thrown: ${show(error)}`;
}

module.exports = { show, showError };
