// The slider, legend, search, tooltip and download. Users' text only ever goes in as text nodes.
// A "slot" is a cluster's number plus one, and slot 0 is noise. A "dot" is a row that is shown.

const MOST_LISTED = 200, MOST_MATCHES = 10, MOST_RINGS = 500;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const [bundles, shown] = [data.bundles, data.shown].map(unpack);
const picture = new Picture(
  document.querySelector("main"), unpack(data.xy), unpack(data.edges), data.keepsShape,
  data.showsNames && ((dot) => data.names[dot] ?? idOf(shown[dot])));
const bundleSizes = [];
for (const bundle of bundles) bundleSizes[bundle] = (bundleSizes[bundle] ?? 0) + 1;

let cut, slots, focused, matches = [], searchTexts;

const idOf = (row) => data.ids[row] ?? String(row);
const slotOf = (row) => slots[bundles[row]];
const countOf = (cut) => cut.colors.length - 1;
const colorOf = (slot) => data.palette[cut.colors[slot]];
const slotName = (slot) => (slot ? `cluster ${slot - 1}` : "noise");
const grouped = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

function unpack({ type, bytes }) {
  const text = atob(bytes), raw = new Uint8Array(text.length);
  for (let i = 0; i < raw.length; i++) raw[i] = text.charCodeAt(i);
  return new window[type](raw.buffer);
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function listEntry(slot, text, detail, onclick) {
  const swatch = element("i", { style: `background: ${colorOf(slot)}` });
  const texts = [element("span", {}, text), element("small", {}, detail)];
  return element("button", { onclick }, swatch, ...texts);
}

function markPressed(list, value) {
  for (const button of list.children) button.ariaPressed = button.value === `${value}`;
}

function showCut(level) {
  cut = data.cuts[level];
  slots = unpack(cut.slots);
  const clusters = counted(countOf(cut), "cluster");
  byId("headline").textContent = `${counted(bundles.length, data.noun)} in ${clusters}`;
  Object.assign(byId("level"), { value: level, ariaValueText: clusters });
  markPressed(byId("suggestions"), level);
  const sizes = cut.colors.map(() => 0);
  bundleSizes.forEach((size, bundle) => (sizes[slots[bundle]] += size));
  const entries = sizes.slice(0, MOST_LISTED + 1).flatMap((size, slot) => {
    const entry = listEntry(slot, slotName(slot), grouped(size), () => focusOn(slot));
    return size ? Object.assign(entry, { value: slot }) : [];
  });
  const rest = countOf(cut) - MOST_LISTED;
  if (rest > 0) entries.push(element("p", {}, `and ${grouped(rest)} more`));
  byId("legend").replaceChildren(...entries);
  byId("tooltip").hidden = true;
  focusOn(undefined);
  listMatches();
}

/** Fade all but one cluster. Asking again for the same one brings them all back. */
function focusOn(slot) {
  focused = slot === focused ? undefined : slot;
  markPressed(byId("legend"), focused);
  const isFaded = (slot) => focused !== undefined && slot !== focused;
  const pixels = cut.colors.map((_, slot) => {
    const bytes = `${colorOf(slot)}${isFaded(slot) ? "28" : "ff"}`.match(/\w\w/g);
    return new Uint32Array(Uint8Array.from(bytes, (byte) => parseInt(byte, 16)).buffer)[0];
  });
  shown.forEach((row, dot) => {
    picture.pixels[dot] = pixels[slotOf(row)];
    picture.isBehind[dot] = focused === undefined ? slotOf(row) === 0 : isFaded(slotOf(row));
  });
  picture.redraw();
}

function showTooltip(dot) {
  const tooltip = byId("tooltip");
  picture.drawRings(dot);
  tooltip.hidden = dot < 0;
  if (dot < 0) return;
  const lines = data.columns.flatMap(([name, all]) => (all[dot] ? `${name}: ${all[dot]}` : []));
  if (data.columnsLeftOut) lines.push(`and ${counted(data.columnsLeftOut, "more value")}`);
  const title = element("b", {}, `${nameOf(dot)} · ${slotName(slotOf(shown[dot]))}`);
  tooltip.replaceChildren(title, ["", ...lines].join("\n"));
  const [x, y, { offsetWidth, offsetHeight }] = [picture.x(dot), picture.y(dot), tooltip];
  const left = x + 14 + offsetWidth < picture.width ? x + 14 : x - 14 - offsetWidth;
  tooltip.style.left = `${Math.max(left, 0)}px`;
  tooltip.style.top = `${Math.max(Math.min(y + 14, picture.height - offsetHeight), 0)}px`;
}

function nameOf(dot) {
  const id = idOf(shown[dot]), name = data.names[dot];
  if (name && name !== id) return `${name} (${id})`;
  return data.ids.length ? id : `${data.noun} ${id}`;
}

/** Names that contain the query, whatever their case and accents. Exact matches come first. */
function search() {
  const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
  const query = plain(byId("search").value);
  searchTexts ??= Array.from(shown, (row, dot) => [idOf(row), data.names[dot] ?? ""].map(plain));
  const holdsQuery = (dot) => searchTexts[dot].some((text) => text.includes(query));
  const found = query ? [...shown.keys()].filter(holdsQuery) : [];
  const exact = new Set(found.filter((dot) => searchTexts[dot].includes(query)));
  matches = [...exact, ...found.filter((dot) => !exact.has(dot))];
  const where = shown.length < bundles.length ? " in the sample" : "";
  byId("match-count").textContent = query && `${counted(matches.length, data.noun)} found${where}`;
  picture.ringed = matches.slice(0, MOST_RINGS);
  picture.drawRings();
  listMatches();
}

function listMatches() {
  byId("matches").replaceChildren(...matches.slice(0, MOST_MATCHES).map((dot) => {
    const slot = slotOf(shown[dot]);
    return listEntry(slot, nameOf(dot), slotName(slot), () => visit(dot));
  }));
}

function visit(dot) {
  picture.visit(dot);
  showTooltip(dot);
}

function download() {
  const line = (_, row) => `${data.csvIds[row] ?? idOf(row)},${slotOf(row) - 1}\n`;
  const text = "id,cluster\n" + Array.from(bundles, line).join("");
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  element("a", { href, download: `clusters-${countOf(cut)}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function followPointer(canvas) {
  let grip;
  const hover = (event) => showTooltip(picture.dotAt(event.offsetX, event.offsetY));
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    hover((grip = event));
  };
  canvas.onlostpointercapture = () => (grip = undefined);
  canvas.onpointermove = (event) => {
    if (!grip) return hover(event);
    picture.pan(event.clientX - grip.clientX, event.clientY - grip.clientY);
    grip = event;
    showTooltip(-1);
  };
  canvas.onmouseleave = () => showTooltip(-1);
  canvas.ondblclick = () => picture.fit();
  canvas.onwheel = (event) => {
    event.preventDefault();
    const factor = Math.exp(-event.deltaY / (event.deltaMode ? 12 : 400)); // by lines, or pixels
    picture.zoomBy(factor, event.offsetX, event.offsetY);
    showTooltip(-1);
  };
}

function start() {
  const own = data.cuts.findIndex((cut) => cut.isOwn);
  const jump = (level, text) =>
    element("button", { value: level, onclick: () => showCut(level) }, text);
  const others = data.alternatives.map(
    (count) => jump(data.cuts.findIndex((cut) => countOf(cut) === count), grouped(count)));
  const back = jump(own, `the result, ${grouped(countOf(data.cuts[own]))}`);
  byId("suggestions").append("Go to", back, ...others);
  byId("notes").textContent = [...data.notes, "scroll to zoom, drag to move"].join(" · ");
  if (shown.length < bundles.length) {
    byId("sampling").textContent = `Showing a sample of ${counted(shown.length, data.noun)}. ` +
      `Sizes and the download cover all ${grouped(bundles.length)}.`;
  }
  byId("level").max = data.cuts.length - 1;
  byId("level").oninput = (event) => showCut(event.target.valueAsNumber);
  byId("search").oninput = search;
  byId("search").onkeydown = (event) => {
    if (event.key === "Enter" && matches.length) visit(matches[0]);
  };
  byId("download").onclick = download;
  byId("zoom").onclick = () => showTooltip(-1);
  byId("zoom-in").onclick = () => picture.zoomBy(1.6);
  byId("zoom-out").onclick = () => picture.zoomBy(1 / 1.6);
  byId("zoom-reset").onclick = () => picture.fit();
  followPointer(byId("marks"));
  showCut(own);
  new ResizeObserver(() => {
    picture.resize();
    picture.pan(0, 0);
  }).observe(picture.frame);
}

start();
