// Imports a module from the current folder. What Node cannot load goes through the project's compiler.
async function load(specifier) {
  const Module = (await import("node:module")).default;
  const require = Module.createRequire(`${process.cwd()}/`);
  const { pathToFileURL } = require("node:url");
  try {
    return await import(specifier.startsWith(".") ? pathToFileURL(specifier).href : specifier);
  } catch {}
  try {
    Module.compilesSources ??= compileSources(Module, require);
    const exported = require(specifier);
    return exported?.__esModule ? exported : { ...exported, default: exported };
  } catch {
    // Vite brings a compiler of its own.
    const paths = [process.cwd(), `${process.cwd()}/node_modules/.pnpm`];
    const vite = await import(pathToFileURL(require.resolve("vite", { paths })).href);
    return (await vite.runnerImport(specifier, { resolve: { tsconfigPaths: true } })).module;
  }
}

function compileSources(Module, require) {
  const compilers = {
    esbuild: (tool, code, file) =>
      tool.transformSync(code, { format: "cjs", loader: file.endsWith("x") ? "tsx" : "ts" }).code,
    typescript: (tool, code, fileName) => {
      const compilerOptions = { module: "commonjs", target: "es2022", esModuleInterop: true };
      return tool.transpileModule(code, { fileName: fileName.replace(/\.m(?=.s$)/, "."), compilerOptions }).outputText;
    },
    "@babel/core": (tool, code, filename) =>
      tool.transformSync(code, { filename, envName: "test" }).code,
  };
  const compile = (code, file) => {
    // With pnpm, a compiler is installed only beside the tool that needs it.
    const paths = [file, `${process.cwd()}/node_modules/.pnpm`];
    let failure;
    for (const [name, run] of Object.entries(compilers)) {
      try {
        return run(require(require.resolve(name, { paths })), code, file);
      } catch (error) {
        if (failure?.code !== undefined || !failure) failure = error;
      }
    }
    throw failure;
  };
  const native = Module._extensions[".js"];
  for (const suffix of [".js", ".mjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"]) {
    Module._extensions[suffix] = (module, file) => {
      const code = require("node:fs").readFileSync(file, "utf8");
      const isReady = file.endsWith(".js") && !/^(import|export)\b/m.test(code);
      if (isReady || file.includes("/node_modules/")) return native(module, file);
      return module._compile(compile(code, file), file, "commonjs");
    };
  }
  // TypeScript names `x.ts` as `x.js`.
  const resolve = Module._resolveFilename;
  Module._resolveFilename = (request, ...rest) => {
    try {
      return resolve.call(Module, request, ...rest);
    } catch {
      return resolve.call(Module, request.replace(/\.([cm]?)js$/, ".$1ts"), ...rest);
    }
  };
  return true;
}

module.exports = { load };
