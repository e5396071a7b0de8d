// A small runtime for a Chinese Penjing bundle, written from docs/bundle.md. It runs in a browser or in Node.
// It reads numbers in digits only (12, 2.5, 20%, 2/5), decodes greedily, and judges no confidence.
import * as ort from "onnxruntime-web";

const SHAPES = ["zero", "one", "two", "units", "tens", "hundreds", "large", "power", "year", "pi",
  "small decimal", "decimal", "fraction", "mixed", "percent", "large percent", "slash", "negative"];
const RANKS = 8, UNKNOWN = 1, END = 2, MAX_NODES = 63, MAX_DEPTH = 16, MAX_STEPS = 94;
const STATE = ["score", "counters", "tree", "operators", "carried", "stack"];
const ASKS = /[多几求吗够否]/, FILLERS = /[\0多少几的是了有共总还剩那么问求这个他她它们在要可以能每平均各现原来需应最至比和与及分之吗够不否请你算实际就才把用到去后从千厘毫米克吨元方立时钟倍为等于:、()="!]/;
const PIECE = /\((\d+\/0*[1-9]\d*)\)|(\d+\/0*[1-9]\d*)|(\d+(?:\.\d+)?%?)|\S/gu;

// Exact values are [numerator, denominator] in BigInt.
function ratio(top, bottom) {
  if (bottom === 0n) throw new RangeError("division by zero");
  let [a, b] = [top, bottom];
  while (b) [a, b] = [b, a % b];
  if ((a < 0n) !== (bottom < 0n)) a = -a;
  return [top / a, bottom / a];
}

function parse(text) {
  const [top, bottom = "1"] = text.replace("%", "/100").split("/"), [whole, tail = ""] = top.split(".");
  return ratio(BigInt(whole + tail), BigInt(bottom) * 10n ** BigInt(tail.length));
}

function write(operator, left, right) {
  if (operator.length === 1) return `(${left}${operator}${right})`;
  return operator.endsWith("div") ? `${operator.slice(0, -3)}(${left}/${right})` : `${operator}(${left},${right})`;
}

function apply(operator, [a, b], [c, d]) {
  if (operator.length > 1) {
    const [top, bottom] = ratio(a * d, b * c), quotient = top / bottom - (top % bottom < 0n ? 1n : 0n);
    return { floordiv: () => [quotient, 1n], ceildiv: () => [quotient + (bottom > 1n ? 1n : 0n), 1n],
      mod: () => ratio(a * d - quotient * c * b, b * d), gcd: () => ratio(a, b * top), lcm: () => ratio(a * bottom, b) }[operator]();
  }
  if (operator !== "^") return ratio(...{ "+": [a * d + c * b, b * d], "-": [a * d - c * b, b * d], "*": [a * c, b * d], "/": [a * d, b * c] }[operator]);
  if (d !== 1n || c > 64n || c < -64n) throw new RangeError("the exponent is not a small integer");
  return c < 0n ? ratio(b ** -c, a ** -c) : ratio(a ** c, b ** c);
}

function shapeOf(text, size) {
  if (size === 0) return "zero";
  if (text.endsWith("%")) return size < 1 ? "percent" : "large percent";
  if (text.includes("/")) return size < 1 ? "fraction" : "mixed";
  if (!Number.isInteger(size)) return size < 1 ? "small decimal" : size === 3.14 ? "pi" : "decimal";
  if (size < 10) return ["one", "two"][size - 1] ?? "units";
  if ([10, 100, 1000, 10000].includes(size)) return "power";
  if (size < 1000) return size < 100 ? "tens" : "hundreds";
  return size > 1900 && size < 2100 && size % 50 ? "year" : "large";
}

// Where a marker goes before each mention of what the question names. `words` has null for each quantity.
function mentions(words) {
  const text = words.map((word) => word?.length === 1 ? word : "\0").join(""), found = new Map();
  const clauses = [...text.matchAll(/[^,.;?]+/g)], question = clauses.findLast(([own]) => ASKS.test(own)) ?? clauses.at(-1);
  const story = text.slice(0, question.index);
  let marker = "[FIRST]";
  for (const run of question[0].split(FILLERS)) {
    for (let start = 0, end = 1; start < run.length; start = end++) {
      while (end < run.length && story.includes(run.slice(start, end + 1))) end++;
      const name = run.slice(start, end), before = found.size;
      if (name.length < 2 && name !== run) continue;
      for (let at = story.indexOf(name); at >= 0 && found.size < 16; at = story.indexOf(name, at + name.length)) {
        if (words[at - 1] !== null && !found.has(at)) found.set(at, marker);
      }
      if (found.size > before) marker = "[OTHER]";
    }
  }
  return found;
}

function read(text, ids) {
  const plain = text.normalize("NFKC").toLowerCase().replaceAll("。", ".").replace(/[\s.?!]+$/, "");
  const tokens = [], quantities = [];
  const pieces = [...plain.matchAll(PIECE)];
  const words = pieces.map(([piece, ...forms]) => forms.some(Boolean) ? null : ids.has(piece) ? piece : "");
  const markers = ids.has("[FIRST]") ? mentions([...words, ""]) : new Map();
  for (const [index, [piece, ...forms]] of pieces.entries()) {
    if (markers.has(index)) tokens.push(ids.get(markers.get(index)));
    const number = forms.find(Boolean), value = number && parse(number);
    if (number) quantities.push({ text: number, value, size: Number(value[0]) / Number(value[1]), position: tokens.length });
    tokens.push(ids.get(piece) ?? UNKNOWN);
  }
  const sizes = [...new Set(quantities.map(({ size }) => size))].sort((a, b) => b - a);
  for (const { text, size, position } of quantities) {
    tokens[position] = ids.size + SHAPES.indexOf(shapeOf(text, size)) * RANKS + Math.min(sizes.indexOf(size), RANKS - 1);
  }
  return { tokens: [...tokens, END], quantities };
}

function firstState(width) {
  const zeros = (type, ...shape) => new ort.Tensor(type, Array(shape.reduce((a, b) => a * b, 1)).fill(0), [1, 1, ...shape]);
  return {
    score: zeros("float32"), counters: new ort.Tensor("int32", [0, 1, 0, 0], [1, 1, 4]), tree: zeros("int32", MAX_NODES),
    operators: zeros("int32", MAX_DEPTH), carried: zeros("float32", width), stack: zeros("float32", MAX_DEPTH, width),
  };
}

// `fetchFile` gives a bundle's file as a Uint8Array.
export async function loadSolver(fetchFile) {
  const json = async (name) => JSON.parse(new TextDecoder().decode(await fetchFile(name)));
  const manifest = await json("manifest.json");
  if (manifest.format > 2) throw new Error(`bundle format ${manifest.format} is not supported`);
  const ids = new Map((await json("vocabulary.json")).map((word, id) => [word, id]));
  const options = { externalData: [{ path: "weights.safetensors", data: await fetchFile("weights.safetensors") }] };
  const encoder = await ort.InferenceSession.create(await fetchFile("encoder.int8.onnx"), options);
  const greedy = await ort.InferenceSession.create(await fetchFile("greedy.int8.onnx"), options);

  const operators = manifest.operators ?? [..."+-*/^"];

  return async function solve(text) {
    if ([...text.replace(/\s/g, "")].length > manifest.max_characters) throw new RangeError("the text is too long");
    const { tokens, quantities } = read(text, ids);
    if (!quantities.length || quantities.length > 32) throw new RangeError("the text needs 1 to 32 quantities");
    const row = (values) => new ort.Tensor("int32", values, [1, values.length]);
    const memory = await encoder.run({ tokens: row(tokens), positions: row(quantities.map(({ position }) => position)) });
    let state = firstState(manifest.architecture.width);
    for (let step = 0, done = false; !done && step < MAX_STEPS; step++) {
      const next = await greedy.run({ ...memory, ...state });
      [state, done] = [Object.fromEntries(STATE.map((name) => [name, next[`next_${name}`]])), next.done.data[0]];
    }
    const leaves = [...manifest.constants.map((text) => ({ text, value: parse(text) })), ...quantities], stack = [];
    for (const node of [...state.tree.data.slice(0, state.counters.data[0])].reverse()) {
      const leaf = leaves[node - operators.length], [left, right] = leaf ? [] : [stack.pop(), stack.pop()];
      stack.push(leaf ? { ...leaf, text: leaf.text.includes("/") ? `(${leaf.text})` : leaf.text }
        : { text: write(operators[node], left.text, right.text), value: apply(operators[node], left.value, right.value) });
    }
    const [{ text: equation, value: [top, bottom] }] = stack;
    return { answer: bottom === 1n ? `${top}` : `${top}/${bottom}`, equation, probability: Math.exp(state.score.data[0]) };
  };
}
