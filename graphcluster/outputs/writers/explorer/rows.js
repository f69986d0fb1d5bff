"use strict";
// The data, and what can be asked of it. A "slot" is a cluster's number plus one, and slot 0 is
// noise. A "dot" is a row that is drawn. Users' text only ever goes into the page as text nodes.

const byId = (id) => document.getElementById(id);
const data = unpack(JSON.parse(byId("data").textContent));
const { bundles, shown, links } = data;
const dotOf = new Int32Array(bundles.length).fill(-1);
shown.forEach((row, dot) => (dotOf[row] = dot));

let cut; // at the slider's count

const idOf = (row) => data.ids[row] ?? String(row);
const shortName = (row) => data.names[row] ?? idOf(row);
const slotOf = (row) => cut.slots[bundles[row]];
const colorOf = (slot) => data.palette[cut.colors[slot]];
const slotName = (slot) => (slot ? `cluster ${slot - 1}` : "noise");
const dotsOf = (rows) => rows.map((row) => dotOf[row]).filter((dot) => dot >= 0);
const linkedTo = (row) => [...(links?.ends.slice(links.starts[row], links.starts[row + 1]) ?? [])];
const grouped = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
const isWhole = (column) => column.cells.length === bundles.length; // or it covers only the dots
const cellOf = (column, row) => column.cells[isWhole(column) ? row : dotOf[row]];

/** The same value, with its packed arrays as typed ones. */
function unpack(value) {
  if (!(value instanceof Object) || typeof value[0] === "string") return value;
  if (!value.type) {
    for (const key in value) value[key] = unpack(value[key]);
    return value;
  }
  const text = atob(value.bytes), raw = new Uint8Array(text.length);
  for (let i = 0; i < raw.length; i++) raw[i] = text.charCodeAt(i);
  return new window[value.type](raw.buffer);
}

function nameOf(row) {
  const id = idOf(row), name = data.names[row];
  if (name && name !== id) return `${name} (${id})`;
  return /^\d+$/.test(id) ? `${data.noun} ${id}` : id;
}

/** A number has as many digits as its type holds. */
function textOf({ texts, cells }, cell) {
  if (texts) return texts[cell];
  return isNaN(cell) ? "" : String(+cell.toPrecision(cells instanceof Float32Array ? 7 : 15));
}

/** Pairs of a column's name and the row's value, for the columns that cover the row. */
function valuesOf(row) {
  const held = data.columns.filter((column) => cellOf(column, row) !== undefined);
  return held.map((column) => [column.name, textOf(column, cellOf(column, row)) || "(empty)"]);
}

const PLAIN = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ", "−": "-" };

/** Without case or accents, and with one kind of dash and of quotation mark. */
const plain = (text) => text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "")
  .replace(/[ßæœøłđıς−]/g, (letter) => PLAIN[letter])
  .replace(/\p{Pd}/gu, "-").replace(/[‘’ʼ`]/g, "'").replace(/[“”„]/g, '"');

/** For the query as a whole text, as whole words, and anywhere. "e-mail" is "email" or "e mail". */
function patternsFor(query) {
  const letters = (word) => [...word].map((c) => c.replace(/[$(-+.?[-^{-}]/, "\\$&")).join("-?");
  const source = plain(query).split(/(?<=[^-\s])[-\s]+(?=[^-\s])/).map(letters).join("[-\\s]*");
  const words = `(?<![\\p{L}\\p{N}])${source}(?![\\p{L}\\p{N}])`;
  return [`^${source}$`, words, source].map((pattern) => new RegExp(pattern, "u"));
}

/** The text before the hit, the hit, and the rest. */
function splitAtHit(text, patterns) {
  const letters = [...text], parts = letters.map(plain), folded = parts.join("");
  const hit = patterns.map((pattern) => pattern.exec(folded)).find(Boolean);
  if (!hit) return undefined;
  const owners = parts.flatMap((part, place) => Array(part.length).fill(place));
  const [start, end = letters.length] = [owners[hit.index], owners[hit.index + hit[0].length]];
  return [[0, start], [start, end], [end]].map((span) => letters.slice(...span).join(""));
}

const ROW_NUMBER = 3, MISS = 4; // ranks, which follow those of the three patterns
let searched;

/** The rows that have the query, the best matches first, and how many have it inside a word. */
function findRows(query) {
  const everyRow = Uint32Array.from(bundles.keys());
  searched ??= [data.ids, data.names].filter((texts) => texts.length)
    .map((texts) => ({ texts, cells: everyRow })).concat(data.columns)
    .map((column) => ({ ...column, texts: column.texts?.map(plain) }));
  const patterns = patternsFor(query), ranks = new Uint8Array(bundles.length).fill(MISS);
  const rankOf = (text) => (patterns[2].test(text) ? patterns.findIndex((p) => p.test(text)) : MISS);
  for (const column of searched) {
    const ofText = column.texts?.map(rankOf), rows = isWhole(column) ? everyRow : shown;
    const number = column.cells instanceof Float32Array ? Math.fround(query) : Number(query);
    column.cells.forEach((cell, place) => {
      const rank = ofText?.[cell] ?? (cell === number ? 0 : MISS);
      if (rank < ranks[rows[place]]) ranks[rows[place]] = rank;
    });
  }
  // A row is also found by the whole of its name as the page shows it, such as "row 20".
  const [, noun, id] = query.match(/^(row |node |.+ \()(.+?)\)?$/i) ?? [];
  const named = data.ids.length ? data.ids.indexOf(id) : +id;
  if (noun && named in ranks && plain(nameOf(named)) === plain(query)) ranks[named] = 0;
  if (!data.ids.length && /^\d+$/.test(query)) ranks[query] = Math.min(ranks[query], ROW_NUMBER);
  const rows = [...everyRow.filter((row) => ranks[row] < MISS)].sort((a, b) => ranks[a] - ranks[b]);
  return { rows, patterns, inWords: rows.filter((row) => ranks[row] === 2).length };
}

/** The CSV of labels, in which a row that was not clustered has an empty one. */
function labelsAsCsv() {
  const { heading, before, after, rows } = data.download;
  const tail = (line) => (cut.isOwn && after[line]) || "";
  const lines = Array.from(rows ?? Array.from(bundles, (_, row) => row + 1), (rowPlusOne, line) => {
    const label = rowPlusOne ? slotOf(rowPlusOne - 1) - 1 : "";
    return `${before[line] ?? idOf(line)},${label}${tail(line + 1)}\n`;
  });
  const text = `${heading}${tail(0)}\n${lines.join("")}`;
  return /[^\0-\x7f]/.test(text) ? `\ufeff${text}` : text; // Excel needs this mark to read UTF-8
}
