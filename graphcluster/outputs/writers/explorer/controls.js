// The slider, the side panel, the card and the tooltip. Each part is redrawn only when what it
// shows has changed, so that lists keep their length, their place and the keyboard's focus.

const PAGE = 10, LEGEND_PAGE = 200, MOST_RINGS = 500, TOOLTIP_LINES = 20, TOOLTIP_LETTERS = 120;

const picture = new Picture(
  document.querySelector("main"), data.xy, data.edges, data.keepsShape,
  (links || data.ids.length) && ((dot) => shortName(shown[dot])), () => (byId("tooltip").hidden = true));
const bundleSizes = [];
for (const bundle of bundles) bundleSizes[bundle] = (bundleSizes[bundle] ?? 0) + 1;

let chosen; // a slot
let chosenBundles; // those of the cluster that was clicked, which the choice follows
let pinned; // a row
let opener; // what had the keyboard's focus when the card opened
let found = { rows: [] };
let coloring; // if by a column

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const swatch = (color) => element("i", { style: `background: ${color}` });
const rowTitle = (row) => `${nameOf(row)} · ${slotName(slotOf(row))}`;
const legendEntry = (slot) => byId("legend").querySelector(`[value="${slot}"]`);

function entry(slot, texts, detail, properties) {
  const parts = [element("span", {}, ...texts), element("small", {}, detail)];
  return element("button", properties, swatch(colorOf(slot)), ...parts);
}

/** The row's name and the start of its text; or, given a search, what it hit. */
function rowEntry(row, patterns) {
  const name = nameOf(row), values = valuesOf(row);
  const caption = data.hasCaption && textOf(data.columns[0], cellOf(data.columns[0], row));
  let texts = [name, caption ? `: ${caption.slice(0, TOOLTIP_LETTERS)}` : ""];
  const isNamed = data.ids.length || data.names.length;
  const places = [...(isNamed ? [["", name]] : []), ...values.map(([c, text]) => [`${name} · ${c}: `, text])];
  const hits = (pattern) => places.find(([, text]) => pattern.test(plain(text)));
  const [lead, text] = patterns?.map(hits).find(Boolean) ?? [];
  const [before, hit, after] = (text && splitAtHit(text, patterns)) ?? [];
  if (hit) {
    const start = before.length > 40 ? `…${before.slice(-40)}` : before;
    texts = [lead, start, element("mark", {}, hit), after.slice(0, TOOLTIP_LETTERS - start.length)];
  }
  return entry(slotOf(row), texts, slotName(slotOf(row)), { onclick: () => visit(row) });
}

/** Entries for the first items, and a button that adds ever more of them. */
function paged(items, entryFor, count = PAGE) {
  const entries = items.slice(0, count).map((item) => entryFor(item)), rest = items.slice(count);
  if (!rest.length) return entries;
  const more = element("button", { className: "more" }, `${grouped(rest.length)} more`);
  more.onclick = () => {
    const added = paged(rest, entryFor, Math.min(5 * count, 2000));
    more.replaceWith(...added);
    added[0].focus();
  };
  return [...entries, more];
}

function rowList(heading, rows, total = rows.length) {
  const list = element("div", { className: "list" }, ...paged(rows, rowEntry));
  return total ? [element("p", {}, heading), list] : [];
}

function title(text, onclick) {
  return element("h2", {}, text, element("button", { onclick, ariaLabel: "Close" }, "×"));
}

function sizesBySlot(isCounted = () => true) {
  const sizes = cut.colors.map(() => 0);
  bundleSizes.forEach((size, bundle) => (sizes[cut.slots[bundle]] += isCounted(bundle) ? size : 0));
  return sizes;
}

function showCut(level) {
  cut = data.cuts[level];
  const hasTwin = data.cuts.some((other) => other !== cut && other.count === cut.count);
  const remark = cut.isOwn ? " (the result)" : " (a new cut)";
  const clusters = counted(cut.count, "cluster") + (hasTwin ? remark : "");
  byId("headline").textContent = `${counted(bundles.length, data.noun)} in ${clusters}`;
  Object.assign(byId("level"), { value: level, ariaValueText: clusters });
  for (const button of byId("suggestions").children) button.ariaPressed = button.value == level;
  if (chosen !== undefined) {
    const sizes = sizesBySlot((bundle) => chosenBundles[bundle]);
    chosen = sizes.indexOf(sizes.reduce((a, b) => Math.max(a, b)));
  }
  const sizes = sizesBySlot();
  const clusterEntry = (slot) => {
    const text = slot ? `${slot - 1}: ${cut.profiles[slot - 1]?.name ?? ""}` : "noise";
    const onclick = () => choose(slot === chosen ? undefined : slot);
    return entry(slot, [text], grouped(sizes[slot]), { onclick, value: slot, ariaPressed: slot === chosen });
  };
  const filled = [...sizes.keys()].filter((slot) => sizes[slot]);
  byId("legend").replaceChildren(...paged(filled, clusterEntry, LEGEND_PAGE));
  for (const show of [showMatches, showProfile, showCard, showDots]) show();
}

function showMatches() {
  byId("matches").replaceChildren(...paged(found.rows, (row) => rowEntry(row, found.patterns)));
}

function showProfile() {
  for (const button of byId("legend").children) button.ariaPressed = button.value === `${chosen}`;
  if (chosen === undefined) return byId("profile").replaceChildren();
  const slot = chosen, { name, description = "", typical = [] } = cut.profiles[slot - 1] ?? {};
  const rows = [...bundles.keys()].filter((row) => slotOf(row) === slot);
  const close = () => {
    choose(undefined);
    legendEntry(slot)?.focus();
  };
  byId("profile").replaceChildren(
    title(slotName(slot) + (name ? `: ${name}` : ""), close), description,
    ...rowList(counted(rows.length, data.noun) + (typical.length ? ", the most typical first" : ""),
      typical.concat(rows.filter((row) => !typical.includes(row)))));
  byId("profile").scrollTop = 0;
}

function showCard() {
  if (pinned === undefined) return byId("pinned").replaceChildren();
  const values = valuesOf(pinned).flatMap(([name, cell]) => [element("dt", {}, name), element("dd", {}, cell)]);
  const twins = picture.dotsOn(dotOf[pinned]).map((dot) => shown[dot]);
  const linked = linkedTo(pinned), degree = links?.degrees[pinned] ?? 0;
  const listed = linked.length < degree ? `; this page lists ${linked.length}` : "";
  const close = () => {
    pin(undefined);
    (opener.isConnected ? opener : byId("marks")).focus();
  };
  byId("pinned").replaceChildren(
    title(rowTitle(pinned), close), element("dl", {}, ...values),
    element("p", {}, dotOf[pinned] < 0 ? `This ${data.noun} is not in the sample that is drawn.` : ""),
    element("p", {}, data.columnsLeftOut ? `and ${counted(data.columnsLeftOut, "more value")}` : ""),
    ...rowList(`${counted(twins.length, `other ${data.noun}`)} drawn at this place`, twins),
    ...rowList(`${counted(degree, "neighbour")}, the closest first${listed}`, linked, degree));
  byId("pinned").scrollTop = 0;
}

function showDots() {
  byId("tooltip").hidden = true;
  shown.forEach((row, dot) => {
    const slot = slotOf(row), isFaded = chosen !== undefined && slot !== chosen;
    picture.paint(dot, coloring?.ofDot[dot] ?? colorOf(slot), isFaded, slot === 0 && chosen !== 0);
  });
  picture.ringed = dotsOf(found.rows).slice(0, MOST_RINGS);
  picture.pinned = dotOf[pinned] ?? -1;
  picture.linked = picture.pinned < 0 ? [] : dotsOf(linkedTo(pinned));
  picture.redraw();
}

function choose(slot) {
  chosen = slot;
  chosenBundles = cut.slots.map((each) => each === slot);
  showProfile();
  showDots();
  picture.bringIntoView(picture.dots.filter((dot) => slotOf(shown[dot]) === slot));
}

function pin(row) {
  const isInCard = byId("pinned").contains(document.activeElement);
  if (!isInCard) opener = document.activeElement;
  pinned = row;
  if (row !== undefined && chosen !== undefined && slotOf(row) !== chosen) choose(undefined);
  showCard();
  showDots();
  if (isInCard) byId("pinned").focus(); // the button that had the focus is gone
}

function visit(row) {
  pin(row);
  if (dotOf[row] >= 0) picture.visit(dotOf[row]);
}

function showTooltip(dot) {
  const tooltip = byId("tooltip");
  picture.drawMarks(dot);
  tooltip.hidden = dot < 0;
  if (dot < 0) return;
  const values = valuesOf(shown[dot]), twins = picture.dotsOn(dot).length;
  const lines = values.slice(0, TOOLTIP_LINES).map((pair) => pair.join(": ").slice(0, TOOLTIP_LETTERS));
  const rest = values.length - lines.length + data.columnsLeftOut;
  if (rest) lines.push(`and ${counted(rest, "more value")}`);
  if (twins) lines.push(`${counted(twins + 1, data.noun)} at this place`);
  tooltip.replaceChildren(element("b", {}, rowTitle(shown[dot])), ["", ...lines].join("\n"));
  const [x, y, { offsetWidth, offsetHeight }] = [picture.x(dot), picture.y(dot), tooltip];
  const left = x + 14 + offsetWidth < picture.width ? x + 14 : x - 14 - offsetWidth;
  tooltip.style.left = `${Math.max(left, 0)}px`;
  tooltip.style.top = `${Math.max(Math.min(y + 14, picture.height - offsetHeight), 0)}px`;
}

function search() {
  const query = byId("search").value.trim();
  found = plain(query) ? findRows(query) : { rows: [] };
  const { rows, inWords } = found;
  const leftOut = data.isEmbedding && isNaN(query) ? 0 : data.columnsLeftOut;
  const partial = data.columns.filter((column) => !isWhole(column) && (column.texts || !isNaN(query)));
  byId("match-count").textContent = query && [
    `${counted(rows.length, data.noun)} found`,
    inWords ? `, ${grouped(rows.length - inWords)} of them as a whole word` : "",
    partial.length ? `. Searched only in the sample that is drawn: ${partial.map((c) => c.name).join(", ")}` : "",
    leftOut ? `. Not searched: ${counted(leftOut, "column")} that this page leaves out` : "",
  ].join("");
  showMatches();
  showDots();
}

function download() {
  const href = URL.createObjectURL(new Blob([labelsAsCsv()], { type: "text/csv" }));
  element("a", { href, download: `clusters-${cut.count}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function colorBy(column) {
  coloring = column && colorsBy(column);
  document.body.classList.toggle("by-column", Boolean(column));
  const key = (coloring?.key ?? []).map(([color, text]) => element("div", {}, swatch(color), text));
  byId("color-key").replaceChildren(...key);
  showDots();
}

function start() {
  const own = data.cuts.findIndex((cut) => cut.isOwn);
  const jump = (level, text) => element("button", { value: level, onclick: () => showCut(level) }, text);
  const others = data.alternatives.map(
    (count) => jump(data.cuts.findIndex((cut) => cut.count === count), grouped(count)));
  byId("suggestions").append("Go to", jump(own, `the result, ${grouped(data.cuts[own].count)}`), ...others);
  byId("notes").textContent = [...data.notes, "scroll to zoom, drag to move"].join(" · ");
  if (shown.length < bundles.length) {
    byId("sampling").textContent = `Drawing a sample of ${counted(shown.length, data.noun)}. ` +
      `The sizes and the download cover all ${grouped(bundles.length)}.`;
  }
  const choices = ["cluster", ...data.columns.map((column) => column.name)];
  byId("color-by").append(...choices.map((name) => element("option", {}, `Colour by ${name}`)));
  byId("color-by").hidden = !data.columns.length;
  byId("color-by").onchange = ({ target }) => colorBy(data.columns[target.selectedIndex - 1]);
  byId("level").max = data.cuts.length - 1;
  byId("level").oninput = (event) => showCut(event.target.valueAsNumber);
  byId("search").oninput = search;
  byId("search").onkeydown = (event) => {
    if (event.key === "Enter" && found.rows.length) visit(found.rows[0]);
  };
  byId("download").onclick = download;
  byId("zoom-in").onclick = () => picture.zoomBy(ZOOM_STEP);
  byId("zoom-out").onclick = () => picture.zoomBy(1 / ZOOM_STEP);
  byId("zoom-reset").onclick = () => picture.fit();
  followGestures(byId("marks"), picture, showTooltip, (dot) => pin(shown[dot]));
  new ResizeObserver(() => picture.resize()).observe(picture.frame);
  // Back and Reload return to the count that the page was left at, unless it has been rewritten.
  const { checksum } = byId("data").dataset;
  const remember = () => history.replaceState({ [checksum]: data.cuts.indexOf(cut) }, "");
  byId("level").onchange = byId("suggestions").onclick = remember;
  showCut(history.state?.[checksum] ?? own);
  window.onpageshow = () => (byId("level").value = data.cuts.indexOf(cut));
}

start();
