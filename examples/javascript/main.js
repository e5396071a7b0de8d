// Usage: node main.js BUNDLE_FOLDER PROBLEM...
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { env } from "onnxruntime-web";
import { loadSolver } from "./solver.js";

env.wasm.numThreads = 1;
const [folder, ...problems] = process.argv.slice(2);
const solve = await loadSolver((name) => readFile(join(folder, name)));
for (const problem of problems) console.log(JSON.stringify(await solve(problem)));
