// catalog/lookup/matches.py, function by function. The tests hold both to the same answers.
import { shortestFirst } from "./index.js";

const CONSTANTS = new Map([["none", "None"], ["true", "True"], ["false", "False"]]);
const MOST_KIN = 3;

const match = (name, spec, source = "", call = "", relation = "", words = "") => ({ name, spec, source, call, relation, words });
const or = (rows, others) => (rows.length ? rows : others);
const prefer = (rows, wanted) => or(rows.filter(wanted), rows);
const unquoted = (value) => value.replace(/^["']+|["']+$/g, "");

export function matchesOf(mention, query, index) {
  const ours = index.own[mention.key];
  let rows = ours && index.patterns.ours.test(query.text) ? [] : (index.foreign[mention.key] ?? []);
  const inLibrary = rows.filter((row) => row.library === query.library);
  rows = or(inLibrary, prefer(rows, (row) => !row.yields));
  rows = prefer(rows, (row) => row.foreign.toLowerCase() === mention.typed);
  const ofKind = rows.filter((row) => query.code && index.kinds[row.kind]?.test(query.text));
  rows = or(ofKind, rows);
  const spelt = rows[0]?.foreign.toLowerCase() === mention.typed;
  const hinted = ofKind.length || (spelt && !index.spellings.includes(mention.typed));
  const theirs = query.library ? inLibrary.length : hinted;
  let found = fitting(rows, mention).map((row) => converted(row, mention, index));
  if (!mention.whole) found = found.map(({ name }) => match(name, name));
  if (query.library && !inLibrary.length) {
    const names = ours ? [ours] : found.map(({ name }) => name);
    found = or(calledThere(names, mention, query.library, index), ours ? [] : found);
  } else if (ours && !theirs) {
    found = found.filter((each) => spelt && !mention.called && !each.source.endsWith("objective"));
    found = found.filter((each) => each.words || each.name !== ours);
  }
  if (ours && !theirs) found.unshift(own(ours, mention, index));
  const key = ({ name, source, relation }) => `${name}|${source}|${relation}`;
  return found.filter((each, place) => found.findIndex((other) => key(other) === key(each)) === place);
}

function calledThere(names, mention, library, index) {
  const rows = Object.values(index.foreign).flat().filter((row) => names.includes(row.name) && row.library === library);
  rows.sort((a, b) => shortestFirst(a.foreign, b.foreign));
  return rows.slice(0, MOST_KIN).map((row) => converted(row, { ...mention, given: [] }, index));
}

function fitting(all, mention) {
  const known = (row) => sortedOut(mention, Object.keys(row.parameters))[0];
  const isComplete = (row) => row.required.every((name) => known(row).has(name));
  const most = Math.max(0, ...all.map((row) => known(row).size));
  const rows = all.filter((row) => known(row).size === most);
  const rivals = (row) => rows.filter((other) => other.library === row.library && other.kind === row.kind);
  return rows.filter((row) => isComplete(row) || !rivals(row).some(isComplete));
}

function sortedOut(mention, parameters) {
  const [given, others, places] = [new Map(), [], [...parameters]];
  for (const [key, value] of mention.given) {
    let name = key || places.shift();
    if (name === "@" && !parameters.includes("@")) name = "k";
    if (parameters.includes(name)) given.set(name, value);
    else if (mention.called) others.push((key === "@" ? key : key && `${key}=`) + (CONSTANTS.get(value) ?? value));
  }
  return [given, others];
}

function literal(value, index) {
  const word = unquoted(value);
  const plain = "[-".includes(value[0]) || value.endsWith(")") || index.patterns.number.test(word);
  return CONSTANTS.get(value) ?? (plain ? word : `'${word}'`);
}

function callText(name, pairs) {
  const listed = [...pairs].map(([key, value]) => `${key}=${value}`).join(", ");
  return listed ? `${name}(${listed})` : name;
}

const literals = (pairs, index) => [...pairs].map(([key, value]) => [key, literal(value, index)]);

function own(name, mention, index) {
  const [given, others] = sortedOut(mention, index.entries[name].parameters);
  const spec = callText(name, literals([...given].filter(([, value]) => value !== "k"), index));
  const words = others.length ? `${name} has no parameter for ${others.join(", ")}.` : "";
  return match(name, spec, "", spec === name ? "" : spec, "", words);
}

function converted(row, mention, index) {
  const [given, others] = sortedOut(mention, Object.keys(row.parameters));
  const settings = new Map(Object.entries(row.settings));
  let { options } = row;
  for (const [theirs, value] of given) {
    const [ours, word] = [row.parameters[theirs], row.values[unquoted(value)]];
    if (options.startsWith(`${ours}=`)) options = `${ours}=${literal(value, index)}`;
    else if (word === "") settings.delete(ours);
    else settings.set(ours, literal(word ?? value, index));
  }
  const spec = callText(row.name, settings);
  const gaps = { spec, options, divisor: given.get(row.divisor) ?? row.divisor };
  const relation = row.relation.replace(/\{(spec|options|divisor)\}/g, (_, gap) => gaps[gap]);
  let call = callText(row.foreign, literals(given, index));
  if (given.has("@")) call = `${row.foreign}@${given.get("@")}`;
  else if (given.size && row.notation === "colon") call = `${row.foreign}:${[...given].map((pair) => pair.join("=")).join(";")}`;
  const left = others.length ? `This does not cover ${others.join(", ")}. ${row.note}` : "";
  return match(row.name, spec, `${row.library} ${row.kind}`, call, relation, `${row.conversion} ${left}`.trim());
}
