// The slider, the side panel and the tooltip. `render` draws them all from the state below.

const PAGE = 10, LEGEND_PAGE = 200, MOST_RINGS = 500, TOOLTIP_LINES = 20, TOOLTIP_LETTERS = 120;

const picture = new Picture(
  document.querySelector("main"), unpack(data.xy), unpack(data.edges), data.keepsShape,
  data.showsNames && ((dot) => shortName(shown[dot])), () => (byId("tooltip").hidden = true));
const bundleSizes = [];
for (const bundle of bundles) bundleSizes[bundle] = (bundleSizes[bundle] ?? 0) + 1;

let focused; // a slot
let chosenBundles; // those of the cluster that was clicked, which the focus follows
let pinned; // a row
let matches = [];
let coloring; // if by a column

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const swatch = (color) => element("i", { style: `background: ${color}` });

function entry(slot, text, detail, properties) {
  const texts = [element("span", {}, text), element("small", {}, detail)];
  return element("button", properties, swatch(colorOf(slot)), ...texts);
}

function rowEntry(row) {
  const text = data.columns[data.captionColumn]?.cells[dotOf[row]];
  const title = nameOf(row) + (text ? `: ${text.slice(0, TOOLTIP_LETTERS)}` : "");
  return entry(slotOf(row), title, slotName(slotOf(row)), { onclick: () => visit(row) });
}

/** Entries for the first items, and a button that adds ever more of them. */
function paged(items, entryFor, count = PAGE) {
  const entries = items.slice(0, count).map(entryFor), rest = items.slice(count);
  if (!rest.length) return entries;
  const more = element("button", { className: "more" }, `${grouped(rest.length)} more`);
  more.onclick = () => more.replaceWith(...paged(rest, entryFor, Math.min(5 * count, 2000)));
  return [...entries, more];
}

function rowList(heading, rows) {
  const list = element("div", { className: "list" }, ...paged(rows, rowEntry));
  return rows.length ? [element("p", {}, heading), list] : [];
}

function title(text, onclick) {
  return element("h2", {}, text, element("button", { onclick, ariaLabel: "Close" }, "×"));
}

function sizesBySlot(isCounted = () => true) {
  const sizes = cut.colors.map(() => 0);
  bundleSizes.forEach((size, bundle) => (sizes[slots[bundle]] += isCounted(bundle) ? size : 0));
  return sizes;
}

function showCut(level) {
  cut = data.cuts[level];
  slots = unpack(cut.slots);
  const clusters = counted(cut.count, "cluster") + cut.remark;
  byId("headline").textContent = `${counted(bundles.length, data.noun)} in ${clusters}`;
  Object.assign(byId("level"), { value: level, ariaValueText: clusters });
  for (const button of byId("suggestions").children) button.ariaPressed = button.value == level;
  if (focused !== undefined) {
    const sizes = sizesBySlot((bundle) => chosenBundles[bundle]);
    focused = sizes.indexOf(sizes.reduce((a, b) => Math.max(a, b)));
  }
  const sizes = sizesBySlot();
  const clusterEntry = (slot) => {
    const text = slot ? `${slot - 1}: ${cut.profiles[slot - 1]?.name ?? ""}` : "noise";
    const onclick = () => focusOn(slot === focused ? undefined : slot);
    return entry(slot, text, grouped(sizes[slot]), { onclick, value: slot, ariaPressed: slot === focused });
  };
  const filled = [...sizes.keys()].filter((slot) => sizes[slot]);
  byId("legend").replaceChildren(...paged(filled, clusterEntry, LEGEND_PAGE));
  render();
}

function render() {
  byId("tooltip").hidden = true;
  for (const button of byId("legend").children) button.ariaPressed = button.value === `${focused}`;
  byId("matches").replaceChildren(...paged(matches, rowEntry));
  byId("pinned").replaceChildren(...(pinned === undefined ? [] : aboutRow(pinned)));
  byId("profile").replaceChildren(...(focused === undefined ? [] : aboutCluster(focused)));
  const key = (coloring?.key ?? []).map(([color, text]) => element("div", {}, swatch(color), text));
  byId("color-key").replaceChildren(...key);
  shown.forEach((row, dot) => {
    const slot = slotOf(row), isFaded = focused !== undefined && slot !== focused;
    picture.pixels[dot] = pixelOf(coloring?.ofDot[dot] ?? colorOf(slot), isFaded);
    picture.isFaded[dot] = isFaded;
    picture.isBehind[dot] = isFaded || (slot === 0 && focused !== 0);
  });
  picture.ringed = matches.slice(0, MOST_RINGS).map((row) => dotOf[row]).filter((dot) => dot >= 0);
  picture.pinned = dotOf[pinned] ?? -1;
  picture.linked = linkedTo(picture.pinned);
  picture.redraw();
}

function aboutCluster(slot) {
  const { name, description, typical = [] } = cut.profiles[slot - 1] ?? {}, rows = rowsIn(slot);
  const members = typical.concat(rows.filter((row) => !typical.includes(row)));
  return [
    title(slotName(slot) + (name ? `: ${name}` : ""), () => focusOn(undefined)),
    description ?? "",
    ...rowList(counted(rows.length, data.noun) + (typical.length ? ", the typical first" : ""), members),
  ];
}

function aboutRow(row) {
  const dot = dotOf[row], heading = title(`${nameOf(row)} · ${slotName(slotOf(row))}`, () => pin(undefined));
  if (dot < 0) return [heading, `This ${data.noun} is not in the sample that is drawn.`];
  const values = valuesOf(dot).flatMap(([name, cell]) => [element("dt", {}, name), element("dd", {}, cell)]);
  const twins = picture.dotsOn(dot), linked = linkedTo(dot);
  return [
    heading,
    element("dl", {}, ...values),
    data.columnsLeftOut ? `and ${counted(data.columnsLeftOut, "more value")}` : "",
    ...rowList(`${counted(twins.length, `other ${data.noun}`)} at this place`, twins.map((d) => shown[d])),
    ...rowList("Neighbours, the closest first", linked.map((d) => shown[d])),
  ];
}

function focusOn(slot) {
  focused = slot;
  chosenBundles = slots.map((each) => each === slot);
  render();
  if (slot === undefined) return;
  picture.bringIntoView([...shown.keys()].filter((dot) => slotOf(shown[dot]) === slot));
  byId("profile").scrollIntoView({ block: "nearest" });
}

function pin(row) {
  pinned = row;
  if (row !== undefined && slotOf(row) !== focused) focused = undefined; // or it would be faded
  render();
}

function visit(row) {
  pin(row);
  if (dotOf[row] >= 0) picture.visit(dotOf[row]);
  showTooltip(dotOf[row]);
  byId("pinned").scrollIntoView({ block: "nearest" });
}

function showTooltip(dot) {
  const tooltip = byId("tooltip");
  picture.drawMarks(dot);
  tooltip.hidden = dot < 0;
  if (dot < 0) return;
  const values = valuesOf(dot), twins = picture.dotsOn(dot).length;
  const lines = values.slice(0, TOOLTIP_LINES).map((pair) => pair.join(": ").slice(0, TOOLTIP_LETTERS));
  const rest = values.length - lines.length + data.columnsLeftOut;
  if (rest) lines.push(`and ${counted(rest, "more value")}`);
  if (twins) lines.push(`${counted(twins + 1, data.noun)} at this place`);
  const heading = element("b", {}, `${nameOf(shown[dot])} · ${slotName(slotOf(shown[dot]))}`);
  tooltip.replaceChildren(heading, ["", ...lines].join("\n"));
  const [x, y, { offsetWidth, offsetHeight }] = [picture.x(dot), picture.y(dot), tooltip];
  const left = x + 14 + offsetWidth < picture.width ? x + 14 : x - 14 - offsetWidth;
  tooltip.style.left = `${Math.max(left, 0)}px`;
  tooltip.style.top = `${Math.max(Math.min(y + 14, picture.height - offsetHeight), 0)}px`;
}

function search() {
  const query = byId("search").value.trim();
  matches = query ? findRows(query) : [];
  byId("match-count").textContent = query && `${counted(matches.length, data.noun)} found`;
  render();
}

function download() {
  const href = URL.createObjectURL(new Blob([labelsAsCsv()], { type: "text/csv" }));
  element("a", { href, download: `clusters-${cut.count}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function start() {
  const own = data.cuts.findIndex((cut) => cut.isOwn);
  const jump = (level, text) => element("button", { value: level, onclick: () => showCut(level) }, text);
  const others = data.alternatives.map(
    (count) => jump(data.cuts.findIndex((cut) => cut.count === count), grouped(count)));
  byId("suggestions").append("Go to", jump(own, `the result, ${grouped(data.cuts[own].count)}`), ...others);
  byId("notes").textContent = [...data.notes, "scroll to zoom, drag to move"].join(" · ");
  if (shown.length < bundles.length) {
    byId("sampling").textContent = `Showing a sample of ${counted(shown.length, data.noun)}. ` +
      `Sizes, names and the download cover all ${grouped(bundles.length)}.`;
  }
  const choices = ["cluster", ...data.columns.map((column) => column.name)];
  byId("color-by").append(...choices.map((name) => element("option", {}, `Colour by ${name}`)));
  byId("color-by").hidden = !data.columns.length;
  byId("color-by").onchange = ({ target }) => {
    coloring = target.selectedIndex ? colorsBy(data.columns[target.selectedIndex - 1]) : undefined;
    render();
  };
  byId("level").max = data.cuts.length - 1;
  byId("level").oninput = (event) => showCut(event.target.valueAsNumber);
  byId("search").oninput = search;
  byId("search").onkeydown = (event) => {
    if (event.key === "Enter" && matches.length) visit(matches[0]);
  };
  byId("download").onclick = download;
  byId("zoom-in").onclick = () => picture.zoomBy(1.6);
  byId("zoom-out").onclick = () => picture.zoomBy(1 / 1.6);
  byId("zoom-reset").onclick = () => picture.fit();
  followGestures(byId("marks"), picture, { onHover: showTooltip, onClick: (dot) => pin(shown[dot]) });
  new ResizeObserver(() => picture.resize()).observe(picture.frame);
  // Back and Reload return to the count that the page was left at.
  const remember = () => history.replaceState(data.cuts.indexOf(cut), "");
  byId("level").onchange = byId("suggestions").onclick = remember;
  showCut(data.cuts[history.state] ? history.state : own);
  window.onpageshow = () => (byId("level").value = data.cuts.indexOf(cut));
}

start();
