// Runs in the project's own Node: `replayer.cjs JOB` makes each call of a job, under limits.
// Calls run in a child, which is started again after one that crashes it.
"use strict";
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const { createRequire } = require("node:module");
const vm = require("node:vm");
const { load } = require("./load.cjs");
const { show, showError } = require("./show.cjs");

const MEMORY_MIB = 512;
const LOADING_MILLISECONDS = 20000;
const LONGEST_TEXT = 4000;
const AsyncFunction = (async () => {}).constructor;
const ENGINE_ERRORS = [TypeError, RangeError, ReferenceError, SyntaxError, URIError];
const TIMED_OUT = Symbol("timed out");

const [jobFile, first, milliseconds] = process.argv.slice(2);
const job = JSON.parse(fs.readFileSync(jobFile, "utf8"));
const [resultsFile, progressFile] = [`${__dirname}/results.jsonl`, `${__dirname}/progress`];
const reached = new Set();
const madeByCode = new WeakSet();
let isRandom = false;

// The engine makes its own errors without the global constructors, which tells a crash from a throw.
function watch() {
  globalThis.__pullproof = { reached: (name) => reached.add(name) };
  const note = (error) => (madeByCode.add(error), error);
  for (const kind of ENGINE_ERRORS) {
    globalThis[kind.name] = new Proxy(kind, {
      construct: (...parts) => note(Reflect.construct(...parts)),
      apply: (...parts) => note(Reflect.apply(...parts)),
    });
  }
  const random = Math.random;
  Math.random = () => ((isRandom = true), random());
  process.on("uncaughtException", () => {}).on("unhandledRejection", () => {});
}

function describeError(error) {
  if (error?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return { kind: "timeout" };
  const isCrash = ENGINE_ERRORS.some((kind) => error instanceof kind) && !madeByCode.has(error);
  const top = String(error?.stack).split("\n").find((line) => line.startsWith("    at "));
  const is_at_call = Boolean(top?.includes("eval at"));
  return { kind: "error", text: showError(error), is_deliberate: !isCrash, is_at_call };
}

const script = new vm.Script("globalThis.__pullproof.run()");

async function limited(run) {
  const timeout = Math.ceil(job.seconds_each * 2000); // by the clock, so leave room for a busy machine
  globalThis.__pullproof.run = run;
  const pending = script.runInThisContext({ timeout });
  let timer;
  const late = new Promise((resolve) => (timer = setTimeout(resolve, timeout, TIMED_OUT)));
  return Promise.race([pending, late]).finally(() => clearTimeout(timer));
}

const modules = new Map();
const requireFromRoot = createRequire(`${process.cwd()}/`);

function loadOnce(specifier) {
  if (!modules.has(specifier)) modules.set(specifier, load(specifier));
  return modules.get(specifier);
}

async function make({ imports, setup, expression }) {
  let run;
  try {
    const body = `${imports}\nreturn async () => {\n${setup}\nreturn (${expression});\n};`;
    run = await new AsyncFunction("load", "require", body)(loadOnce, requireFromRoot);
  } catch (error) {
    return { kind: "unloaded", text: showError(error) };
  }
  reached.clear();
  isRandom = false;
  try {
    const value = await limited(run);
    if (value === TIMED_OUT) return { kind: "timeout" };
    const is_object = value instanceof Object && ![Object, Array].includes(value.constructor);
    return { kind: "value", text: show(value).slice(0, LONGEST_TEXT), is_object };
  } catch (error) {
    return describeError(error);
  }
}

async function work() {
  const now = Date.now; // a call may replace it
  const [results, progress] = [fs.openSync(resultsFile, "a"), fs.openSync(progressFile, "w")];
  watch();
  let lastMoment = Infinity; // the time to load the project does not count
  for (let index = Number(first); index < job.calls.length && now() < lastMoment; index++) {
    fs.writeSync(progress, ".");
    const found = await make(job.calls[index]);
    lastMoment = Math.min(lastMoment, now() + Number(milliseconds));
    const text = (found.text ?? "").replace(/\p{Surrogate}/gu, "\ufffd");
    const record = { ...found, text, index, is_random: isRandom, reached: [...reached].sort() };
    fs.writeSync(results, `${JSON.stringify(record)}\n`);
    if (job.isolated) break;
  }
  process.exit(0);
}

function supervise() {
  const deadline = Date.now() + job.seconds * 1000;
  for (let start = 0; start < job.calls.length && Date.now() < deadline; ) {
    fs.writeFileSync(progressFile, "");
    const left = Math.ceil(deadline - Date.now());
    const words = [`--max-old-space-size=${MEMORY_MIB}`, __filename, jobFile, start, left];
    const timeout = left + LOADING_MILLISECONDS;
    spawnSync(process.execPath, words.map(String), { stdio: "ignore", timeout, killSignal: "SIGKILL" });
    start += Math.max(1, fs.statSync(progressFile).size);
  }
}

if (first === undefined) supervise();
else work();
