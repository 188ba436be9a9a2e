// A reporter for `node --test` that writes each result as a line of JSON.
// Node's own JUnit reporter does not say which file a test is in.
export default async function* report(events) {
  const titles = new Map(); // for each file, the titles of the groups that are open
  const errors = new Map(); // for each file, what it printed on stderr
  for await (const { type, data } of events) {
    if (type === "test:stderr") {
      errors.set(data.file, (errors.get(data.file) ?? "").slice(-20000) + data.message);
    } else if (type === "test:start") {
      titles.set(data.file, [...(titles.get(data.file) ?? []).slice(0, data.nesting), data.name]);
    } else if (type === "test:pass" || type === "test:fail") {
      const line = isFile(data)
        ? lineForFile(type, data, errors.get(data.file) ?? errors.get(data.name) ?? "")
        : lineForTest(type, data, titles.get(data.file) ?? []);
      if (line) yield JSON.stringify(line) + "\n";
    }
  }
}

// A file is reported as a test if it did not load, or holds no call of `test`.
function isFile({ nesting, file, name }) {
  return nesting === 0 && /\.[cm]?[jt]sx?$/.test(name) && (file ?? name).endsWith(name);
}

function lineForFile(type, data, stderr) {
  const path = data.file ?? data.name;
  if (type === "test:pass") return { path, name: "(file)", state: "passed" };
  return { path, state: "unloaded", message: stderr.match(/^\w*Error\b.*/m)?.[0] ?? stderr };
}

function lineForTest(type, data, titles) {
  const error = data.details?.error;
  const onlyGroups = data.details?.type === "suite" && type === "test:pass" && !data.skip;
  if (onlyGroups || error?.failureType === "subtestsFailed") return null;
  const outcome = type === "test:pass" ? "passed" : "failed";
  return {
    path: data.file ?? "",
    name: [...titles.slice(0, data.nesting), data.name].join(" > "),
    state: data.skip !== undefined || data.todo !== undefined ? "skipped" : outcome,
    message: error ? String(error.cause ?? error).replace(/\s+/g, " ") : "",
    seconds: (data.details?.duration_ms ?? 0) / 1000,
  };
}
