"use strict";
// The data, and what can be asked of it. A "slot" is a cluster's number plus one, and slot 0 is
// noise. A "dot" is a row that is drawn. Users' text only ever goes into the page as text nodes.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const [bundles, shown] = [data.bundles, data.shown].map(unpack);
const [linkStarts, linkEnds] = data.links.map(unpack);
const dotOf = new Int32Array(bundles.length).fill(-1);
shown.forEach((row, dot) => (dotOf[row] = dot));

let cut, slots; // at the slider's count

const idOf = (row) => data.ids[row] ?? String(row);
const shortName = (row) => data.names[row] ?? idOf(row);
const slotOf = (row) => slots[bundles[row]];
const colorOf = (slot) => data.palette[cut.colors[slot]];
const slotName = (slot) => (slot ? `cluster ${slot - 1}` : "noise");
const rowsIn = (slot) => [...bundles.keys()].filter((row) => slotOf(row) === slot);
const linkedTo = (dot) => (dot < 0 ? [] : [...linkEnds.slice(linkStarts[dot], linkStarts[dot + 1])]);
const grouped = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();

function unpack({ type, bytes }) {
  const text = atob(bytes), raw = new Uint8Array(text.length);
  for (let i = 0; i < raw.length; i++) raw[i] = text.charCodeAt(i);
  return new window[type](raw.buffer);
}

function nameOf(row) {
  const id = idOf(row), name = data.names[row];
  if (name && name !== id) return `${name} (${id})`;
  return /^\d+$/.test(id) ? `${data.noun} ${id}` : id;
}

/** Pairs of a column's name and the dot's value in it. */
function valuesOf(dot) {
  return data.columns.flatMap(({ name, cells }) => (cells[dot] ? [[name, cells[dot]]] : []));
}

let searchNames, searchTexts;

/** Rows whose name or text has the query, whatever its case and accents. Exact names come first. */
function findRows(query) {
  const texts = data.columns.filter((column) => column.isText);
  searchNames ??= Array.from(bundles, (_, row) => plain(`\0${idOf(row)}\0${data.names[row] ?? ""}\0`));
  searchTexts ??= Array.from(shown, (_, dot) => plain(texts.map((c) => c.cells[dot]).join("\0")));
  const wanted = plain(query), numbered = wanted.match(new RegExp(`^${data.noun}\\s+(\\d+)$`))?.[1];
  const [exact, named, others] = [[], [], []];
  searchNames.forEach((names, row) => {
    const isExact = names.includes(`\0${wanted}\0`) || idOf(row) === numbered;
    if (isExact || (data.names[row] && plain(nameOf(row)) === wanted)) exact.push(row);
    else if (names.includes(wanted)) named.push(row);
    else if (searchTexts[dotOf[row]]?.includes(wanted)) others.push(row);
  });
  return exact.concat(named, others);
}

/** The CSV of labels, in which a row that was not clustered has an empty one. */
function labelsAsCsv() {
  const { heading, before, after, rows } = data.download;
  const clustered = rows ? unpack(rows) : Array.from(bundles, (_, row) => row + 1);
  const tail = (line) => (cut.isOwn && after[line]) || "";
  const lines = Array.from(clustered, (rowPlusOne, line) => {
    const label = rowPlusOne ? slotOf(rowPlusOne - 1) - 1 : "";
    return `${before[line] ?? idOf(line)},${label}${tail(line + 1)}\n`;
  });
  const text = `${heading}${tail(0)}\n${lines.join("")}`;
  return /[^\0-\x7f]/.test(text) ? `\ufeff${text}` : text; // Excel needs this mark to read UTF-8
}
