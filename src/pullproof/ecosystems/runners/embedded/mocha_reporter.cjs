// A reporter for Mocha that writes each result as a line of JSON, beside this file.
const fs = require("fs");
const path = require("path");

const report = path.join(__dirname, "results.jsonl");
const append = fs.appendFileSync; // a test may replace these with mocks
const print = process.stdout.write.bind(process.stdout);

function write(test, state, error) {
  const line = {
    path: test.file ?? "",
    name: (test.titlePath?.() ?? [test.fullTitle()]).join(" > "),
    state,
    message: error ? String(error).replace(/\s+/g, " ") : "",
    seconds: (test.duration ?? 0) / 1000,
  };
  append(report, JSON.stringify(line) + "\n");
  print(".");
}

// A hook that fails stops the tests of its group, and Mocha says nothing of those.
function stoppedBy(hook) {
  const stopped = [];
  hook.parent?.eachTest?.((test) => {
    if (!test.state && !test.pending) stopped.push(test);
  });
  return stopped;
}

module.exports = function Reporter(runner) {
  runner.on("pass", (test) => write(test, "passed"));
  runner.on("pending", (test) => write(test, "skipped"));
  runner.on("fail", (test, error) => {
    const stopped = test.type === "hook" ? stoppedBy(test) : [];
    for (const each of stopped.length ? stopped : [test]) write(each, "failed", error);
  });
};
